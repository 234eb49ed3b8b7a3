// Shows the API's specification in Swagger UI.

const specification = await (await fetch("openapi.json")).json();

// Only the browser knows of a proxy's path prefix, and "Try it out" must go through it.
const servers = [{ url: new URL(".", location).href.replace(/\/$/, "") }];

SwaggerUIBundle({ spec: { ...specification, servers }, dom_id: "#docs", deepLinking: true, validatorUrl: null });

export { Coawilda } from "./client.js";
export { ServiceError } from "./connection.js";

/** @typedef {import("./client.js").Options} Options */
/** @typedef {import("./client.js").Interaction} Interaction */
/** @typedef {import("./schema.js").components["schemas"]} Schemas The API's requests and answers, by name. */

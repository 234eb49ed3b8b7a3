"""The OpenAPI document: FastAPI's part, plus the routing table, described by the very types that it checks."""

import inspect
from collections.abc import Iterable
from typing import Any, get_type_hints

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from coawilda_app.api import limits
from coawilda_app.api.answers import DOCUMENTED, SCHEMA_REFERENCE, documented
from coawilda_app.api.errors import CODES, ErrorAnswer
from coawilda_app.api.fields import ID_TEXT_SCHEMA
from coawilda_app.api.routing import Route
from coawilda_app.api.validation import Body, Rows

Schema = dict[str, Any]

SECURITY: list[Schema] = [{"bearer": []}, {"header": []}]
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "Needed if the service has a key."},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key", "description": "The same key, sent another way."},
    "token": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT", "description": "Signed for one user's page."},
}
_ID_EXAMPLES = {"user_id": "ada", "item_id": "story-1", "name": "home"}


def refusals(*statuses: int) -> dict[int | str, Schema]:
    return {str(status): documented(ErrorAnswer, status, CODES[status][1])[str(status)] for status in statuses}


def specification(app: FastAPI, routes: Iterable[Route]) -> Schema:
    own = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    paths: Schema = {}
    schemas: Schema = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    for operations in own["paths"].values():
        if "401" in operations["get"]["responses"]:
            operations["get"]["security"] = SECURITY
    _, answers = msgspec.json.schema_components(DOCUMENTED.values(), ref_template=SCHEMA_REFERENCE)
    components = {"schemas": schemas | answers, "securitySchemes": _SECURITY_SCHEMES}
    return own | {"paths": paths | own["paths"], "components": components}


def _operation(route: Route, schemas: Schema) -> Schema:
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    errors = [401, 403, 404, 413, 422, 503, *([400, 408, 415] if route.body else []), *([429] if route.token else [])]
    operation: Schema = {
        "operationId": route.name,
        "tags": [route.tag],
        "summary": summary,
        "description": f"{description}\n\n{'' if route.key == 'read' else 'It needs the write key.'}".strip(),
        "security": [*SECURITY, {"token": []}] if route.token else SECURITY,
        "parameters": _parameters(route, schemas),
        "responses": documented(get_type_hints(route.handler)["return"]) | refusals(*sorted(errors)),
    }
    if route.body is not None:
        operation["requestBody"] = _request_body(route.body, schemas)
    return operation


def _parameters(route: Route, schemas: Schema) -> list[Schema]:
    parameters: list[Schema] = []
    if name := route.id_name:
        place = {"name": name, "in": "path", "required": True, "description": "Percent-encoded."}
        parameters.append(place | {"schema": ID_TEXT_SCHEMA, "example": _ID_EXAMPLES[name]})
    query = _schema(route.query.adapter, schemas)
    for name, schema in query["properties"].items():
        place = {"name": name, "in": "query", "description": schema.pop("description")}
        place["required"] = name in query.get("required", ())
        is_json = name in route.query.json_fields
        parameters.append(
            place | ({"content": {"application/json": {"schema": schema}}} if is_json else {"schema": schema})
        )
    return parameters


def _request_body(body: Body, schemas: Schema) -> Schema:
    schema = _schema(body.adapter, schemas)
    content: Schema = {}
    if isinstance(body, Rows):
        content["application/x-ndjson"] = {"schema": {"type": "string", "description": "One row on each line."}}
        schema = {"oneOf": [schema["items"], schema | {"maxItems": limits.ROWS}]}
    elif name := schema.get("title"):  # a named schema gives generated clients a named type
        schemas[name], schema = schema, {"$ref": SCHEMA_REFERENCE.format(name=name)}
    examples = {name: {"value": value} for name, value in body.examples.items()}
    return {"required": True, "content": {"application/json": {"schema": schema, "examples": examples}} | content}


def _schema(adapter: TypeAdapter[Any], schemas: Schema) -> Schema:
    """A type's schema. Those that it refers to are added to `schemas`."""
    schema = adapter.json_schema(ref_template=SCHEMA_REFERENCE.format(name="{model}"))
    schemas |= schema.pop("$defs", {})
    return schema

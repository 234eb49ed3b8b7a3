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
from coawilda_app.api.forms import Body, Rows
from coawilda_app.api.routing import Route

Schema = dict[str, Any]

SECURITY: list[Schema] = [{"bearer": []}, {"header": []}]
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "Needed if the service has a key."},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key", "description": "The same key, sent another way."},
}
_ID_EXAMPLES = {"user_id": "ada", "item_id": "story-1"}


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
    errors = [401, 403, 413, 422, 503, *([404] if route.id_name else []), *([400] if route.body else [])]
    operation: Schema = {
        "operationId": route.handler.__name__,
        "tags": [route.tag],
        "summary": summary,
        "description": description,
        "security": SECURITY,
        "parameters": _parameters(route),
        "responses": documented(get_type_hints(route.handler)["return"]) | refusals(*sorted(errors)),
    }
    if route.body is not None:
        operation["requestBody"] = _request_body(route.body, schemas)
    return operation


def _parameters(route: Route) -> list[Schema]:
    parameters: list[Schema] = []
    if name := route.id_name:
        place = {"name": name, "in": "path", "required": True, "description": "Percent-encoded."}
        parameters.append(place | {"schema": ID_TEXT_SCHEMA, "example": _ID_EXAMPLES[name]})
    for name, schema in _schema(route.query.adapter)["properties"].items():
        parameters.append({"name": name, "in": "query", "description": schema.pop("description"), "schema": schema})
    return parameters


def _request_body(body: Body, schemas: Schema) -> Schema:
    schema = _schema(body.adapter)
    schemas |= schema.pop("$defs", {})
    if isinstance(body, Rows):
        schema = {"oneOf": [schema["items"], schema | {"maxItems": limits.ROWS}]}
    examples = {name: {"value": value} for name, value in body.examples.items()}
    return {"required": True, "content": {"application/json": {"schema": schema, "examples": examples}}}


def _schema(adapter: TypeAdapter[Any]) -> Schema:
    return adapter.json_schema(ref_template=SCHEMA_REFERENCE.format(name="{model}"))

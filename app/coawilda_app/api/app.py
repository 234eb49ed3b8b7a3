"""Puts the application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from coawilda_app.api.answers import Json
from coawilda_app.api.batching import Batcher
from coawilda_app.api.errors import ApiError, details_of, from_exception, invalid
from coawilda_app.api.gateway import Gateway
from coawilda_app.api.guard import guard_for
from coawilda_app.api.openapi import refusals, specification
from coawilda_app.api.routes import catalogue, interactions, items, lists, scenarios, segment, users
from coawilda_app.api.routes.pages import pages
from coawilda_app.api.routes.status import probes, reports
from coawilda_app.api.routing import Router
from coawilda_app.api.service import Service
from coawilda_app.api.settings import ApiSettings
from coawilda_app.api.tokens import token_guard_for
from coawilda_app.engine import Engine, Unavailable
from coawilda_app.monitoring.monitor import Monitor
from coawilda_app.monitoring.shared import Worker

TABLE = [
    route for module in (lists, items, catalogue, interactions, users, scenarios, segment) for route in module.routes
]


def create_app(settings: ApiSettings, engine: Engine) -> Gateway:
    """An ASGI application whose lifespan starts and stops the engine."""
    monitor = Monitor(Worker(engine.shared_dir, engine.worker), _templates(), settings.live_quality)
    engine.apply_hook = monitor.apply
    service = Service(engine, monitor, guard_for(settings), Batcher(engine))
    fastapi = _fastapi()
    fastapi.state.service = service
    return Gateway(service, Router(TABLE), fastapi, token_guard_for(settings), settings.origins)


def openapi_document() -> dict[str, Any]:
    """What `/openapi.json` answers, with no service running."""
    return _fastapi().openapi()


def _templates() -> list[tuple[str, str]]:
    others = [route for router in (reports, probes, pages) for route in router.routes if isinstance(route, APIRoute)]
    return [
        *((route.method, route.path) for route in TABLE),
        *(("HEAD", route.path) for route in TABLE if route.method == "GET"),
        *((method, route.path) for route in others for method in ("GET", "HEAD")),
    ]


def _fastapi() -> FastAPI:
    app = FastAPI(
        title="coawilda",
        summary="Real-time recommendations from item text and user interactions.",
        version=version("coawilda"),
        lifespan=_lifespan,
        openapi_url=None,  # `pages` serves it
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((ApiError, Unavailable, HTTPException, RequestValidationError, 500), _refuse),
    )
    app.include_router(reports, responses=refusals(401, 403, 422, 503))
    app.include_router(probes, responses=refusals(503))
    app.include_router(pages)
    app.openapi = cache(lambda: specification(app, TABLE))  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    await service.engine.start()
    try:
        async with service.monitor.running(service.engine):
            yield
    finally:
        await service.engine.stop()


async def _refuse(_: Request, cause: Exception) -> Response:
    match cause:
        case HTTPException(status_code=404):
            error = ApiError(404, "there is no such route; /docs lists them")
        case HTTPException():
            error = ApiError(cause.status_code, cause.detail.lower(), headers=cause.headers)
        case RequestValidationError():
            error = invalid(*details_of([fault | {"loc": fault["loc"][1:]} for fault in cause.errors()]))
        case _:
            error = from_exception(cause)
    return Json(error.answer, error.status, error.headers)

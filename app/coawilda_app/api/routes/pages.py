"""Pages for a browser: the console and the API's docs. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

import coawilda_app
from coawilda_app.api.answers import Json
from coawilda_app.api.errors import ApiError

DASHBOARD = Path(coawilda_app.__file__).parent / "dashboard"

# Fixed here because the system's table, which `mimetypes` reads, is often wrong for scripts on Windows.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}

# Every address in the pages and the redirects is relative, so that they also work under a proxy's path prefix.
pages = APIRouter(include_in_schema=False)


@pages.get("/")
async def home() -> Response:
    return RedirectResponse("dashboard")


@pages.get("/dashboard")
def dashboard() -> Response:
    return dashboard_file("index.html")


@pages.get("/dashboard/")
async def dashboard_folder() -> Response:
    return RedirectResponse("../dashboard")


@pages.get("/dashboard/{name}")
def dashboard_file(name: str) -> Response:
    for path in DASHBOARD.glob("*/*"):  # the name is only ever compared, so it cannot lead out of the folder
        if path.name == name and path.suffix in _MEDIA_TYPES:
            return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])
    raise ApiError(404, "the dashboard has no such file")


@pages.get("/openapi.json")
def specification(request: Request) -> Response:
    return Json(request.app.openapi())


@pages.get("/docs")
def docs() -> Response:
    return dashboard_file("docs.html")


@pages.get("/docs/")
async def docs_folder() -> Response:
    return RedirectResponse("../docs")

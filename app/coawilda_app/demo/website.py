"""The web server of the demo's news page. Like a real site's, it holds the secret and signs its visitors' tokens."""

import mimetypes
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Cookie, FastAPI, Response
from fastapi.staticfiles import StaticFiles

from coawilda_app.client import sign_token

_HERE = Path(__file__).parent
# The build copies the JavaScript client into the wheel. In a clone it is where it is written.
_CLIENT = _HERE / "client" if (_HERE / "client").is_dir() else _HERE.parents[2] / "clients" / "js" / "src"
_COOKIE = "coawilda_demo_visitor"


@contextmanager
def website(listener: socket.socket, service_url: str, secret: str) -> Iterator[None]:
    """Serves the page from a thread."""
    server = uvicorn.Server(uvicorn.Config(_app(service_url, secret), log_config=None, timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _app(service_url: str, secret: str) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.post("/session")
    async def session(response: Response, visitor: Annotated[str, Cookie(alias=_COOKIE)] = "") -> dict[str, str]:
        """A real site would look up who is signed in. Here, whoever has the random cookie is that visitor."""
        visitor = visitor or secrets.token_hex(4)
        response.set_cookie(_COOKIE, visitor, httponly=True, samesite="strict")
        user_id = f"visitor-{visitor}"
        return {"url": service_url, "userId": user_id, "token": sign_token(secret, user_id)}

    @app.delete("/session")
    async def sign_out(response: Response) -> None:
        response.delete_cookie(_COOKIE)

    mimetypes.add_type("text/javascript", ".js")  # the system's table is often wrong about this on Windows
    app.mount("/client", StaticFiles(directory=_CLIENT))
    app.mount("/", StaticFiles(directory=_HERE / "static", html=True))
    return app

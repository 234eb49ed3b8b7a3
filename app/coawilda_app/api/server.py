"""Runs the application on uvicorn."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack
from types import FrameType

import uvicorn

from coawilda.errors import InputError
from coawilda_app.api.connections import BoundedProtocol
from coawilda_app.api.gateway import Gateway
from coawilda_app.api.settings import ApiSettings

logger = logging.getLogger(__name__)

_BACKLOG = 2048
_DRAIN_SECONDS = 10


def run(app: Gateway, settings: ApiSettings, sockets: list[socket.socket] | None = None) -> None:
    """Serves until SIGTERM or Ctrl-C, then drains and returns. Raises whatever keeps the engine from starting."""
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        ws="none",
        lifespan="off",  # uvicorn would turn a failed start into a traceback
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,  # no answer may be cached by its age
        backlog=_BACKLOG,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(_serve(app, _Server(config), sockets or [listen(settings)]))


def listen(settings: ApiSettings) -> socket.socket:
    """A listening socket. Callers who connect before the service is ready wait in its backlog."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"cannot listen on {settings.host} port {settings.port}: {error.strerror}") from None


async def _serve(app: Gateway, server: uvicorn.Server, sockets: list[socket.socket]) -> None:
    async with AsyncExitStack() as running:
        await running.enter_async_context(app.lifespan())
        host, port = sockets[0].getsockname()[:2]
        logger.info("Ready on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        with server.capture_signals():  # so that a second signal does not cut the last snapshot short
            await server.serve(sockets)
            await running.aclose()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn would raise the signal again once it has drained, and the process would not exit with 0."""
        self.should_exit = True

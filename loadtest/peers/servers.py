"""A peer's ASGI application on uvicorn, with uvloop and httptools and no access log."""

import os
import sys
from pathlib import Path

import httpx

from tests.support.process import Server


class Peer(Server):
    def __init__(self, *arguments, python=sys.executable, **variables):
        super().__init__()
        self._command = [python, "-m", "uvicorn", *arguments, "--port", self.port, "--log-level", "warning"]
        self.env = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
        self.url = f"http://127.0.0.1:{self.port}"

    def command(self):
        return self._command

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/openapi.json", trust_env=False).is_success
        except httpx.TransportError:
            return False


def plain(items):
    return Peer("plain:app", "--app-dir", Path(__file__).parent, ITEMS=str(items))


def rtrec(python):
    return Peer("rtrec.serving.app:create_app", "--factory", python=python)

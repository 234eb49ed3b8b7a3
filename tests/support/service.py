"""A real `coawilda serve`."""

import os
import subprocess
import sys

import httpx

from tests.support.process import Server

COAWILDA = [sys.executable, "-m", "coawilda_app"]


def environment(extra=None):
    """Leaves out the developer's own COAWILDA_* variables, which could point at a real store."""
    return {name: value for name, value in os.environ.items() if not name.startswith("COAWILDA_")} | (extra or {})


def run_command(*arguments, env=None, cwd=None):
    command = [*COAWILDA, *map(str, arguments)]
    return subprocess.run(command, env=environment(env), cwd=cwd, capture_output=True, text=True, timeout=300)


class Service(Server):
    """Unless the arguments name a store, the data is in `data_dir`. `http` is a client for `url`."""

    def __init__(self, *arguments, env=None):
        super().__init__()
        self.arguments = arguments
        self.env = environment(env)
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = self.folder / "coawilda-data"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def command(self):
        return [*COAWILDA, "serve", "--port", self.port, *self.arguments]

    def is_ready(self):
        try:
            return self.http.get("/readyz", headers={"Connection": "close"}).status_code == 200
        except httpx.TransportError:
            return False

    def close(self):
        self.http.close()
        super().close()

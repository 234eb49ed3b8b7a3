"""A real Redis."""

import shutil
import socket

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.process import Server

MISSING = "redis-server is not on PATH: install it, for example with `apt install redis-server` or `brew install redis`"
DURABLE = ("--appendfsync", "always")
VOLATILE = ("--appendonly", "no")


def has_redis():
    return shutil.which("redis-server") is not None


class RedisServer(Server):
    """Has an append-only file, unless the arguments say otherwise. `client` is connected to it."""

    def __init__(self, *arguments, password=None):
        super().__init__()
        self.arguments = (*arguments, "--requirepass", password) if password else arguments
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis("127.0.0.1", self.port, password=password, protocol=2, retry=Retry(NoBackoff(), 1))

    def command(self):
        persistence = ("--save", "", "--appendonly", "yes")
        return ["redis-server", "--bind", "127.0.0.1", "--port", self.port, *persistence, *self.arguments]

    def is_ready(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(100).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False

    def close(self):
        self.client.close()
        super().close()

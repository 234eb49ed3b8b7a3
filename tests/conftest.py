import os

import pytest

from tests.support.redis_server import MISSING, RedisServer, has_redis
from tests.support.service import Service


@pytest.fixture(autouse=True)
def _no_inherited_settings(monkeypatch):
    """A developer's own COAWILDA_REDIS_URL must not send a test to a real store."""
    for name in list(os.environ):
        if name.startswith("COAWILDA_"):
            monkeypatch.delenv(name)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def needs_redis():
    if not has_redis():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(MISSING)


@pytest.fixture
def redis_server(needs_redis):
    with RedisServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def store_settings(request, tmp_path):
    """Settings that name an empty store, once of each kind."""
    if request.param == "redis":
        return {"redis_url": request.getfixturevalue("redis_server").url}
    return {"data_dir": tmp_path / "data"}


@pytest.fixture
def store_flags(store_settings):
    """The same store, as arguments for the command line."""
    ((name, value),) = store_settings.items()
    return "--" + name.replace("_", "-"), str(value)


@pytest.fixture
def service():
    with Service() as running:
        yield running

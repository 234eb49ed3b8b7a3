import uuid

import pytest

from tests.support.service import Service


@pytest.fixture(scope="session")
def keyless():
    """One service for most tests, which keep apart by `tag`."""
    with Service(env={"COAWILDA_ALLOWED_HOSTS": "recs.test, Other.test"}) as running:
        yield running
        assert "Traceback" not in running.output()


@pytest.fixture
def http(keyless):
    return keyless.http


@pytest.fixture
def tag():
    return uuid.uuid4().hex[:8]

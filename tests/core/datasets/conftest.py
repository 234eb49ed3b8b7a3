import pytest

from coawilda.datasets.reader import read_stream


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The stream of one file of interactions."""
    return lambda content, name="log.csv", **options: read_stream(write(name, content), **options)

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.javascript import CLIENT, Shop


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site_port(tmp_path_factory):
    """A site, on another origin than the service's, with two empty pages and the client's files."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(CLIENT / "src", folder / "client")
    for name in ("index.html", "next.html"):
        (folder / name).write_text("<!doctype html><body style='margin: 0'>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def shop(site_port):
    with Shop(COAWILDA_ALLOWED_ORIGINS=f"http://127.0.0.1:{site_port}") as running:
        yield running


@pytest.fixture
def user(request):
    """Each test has its own, with an id that would not survive a careless URL."""
    return f"../é {request.node.name}?"

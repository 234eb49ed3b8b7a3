"""The guard relies on headers that a browser adds, so a real one has to show that it does."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.answers import metric, refusal
from tests.support.browser import chromium

WRITE = "([url, id]) => fetch(url + '/items', {method: 'POST', mode: 'no-cors', body: JSON.stringify({item_id: id})})"
EMBED = """url => new Promise(done => {
    const script = document.createElement('script')
    document.head.append(Object.assign(script, {src: url + '/stats', onload: done, onerror: done}))
})"""


@pytest.fixture
def other_site(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_our_own_pages_get_through(keyless, other_site, tag):
    def refused():
        return metric(keyless.http.get("/metrics"), "coawilda_http_requests_total", status="403")

    before = refused()
    with chromium() as launched:
        page = launched.new_page()
        page.goto(other_site)
        page.evaluate(WRITE, [keyless.url, tag])
        page.evaluate(EMBED, keyless.url)
        assert refused() == before + 2
        refusal(keyless.http.get(f"/items/{tag}"), 404)

        page.goto(f"{keyless.url}/healthz")
        page.evaluate(WRITE, [keyless.url, tag])
        assert keyless.http.get(f"/items/{tag}").is_success

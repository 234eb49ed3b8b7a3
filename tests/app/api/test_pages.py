import pytest

from coawilda_app.api.errors import ApiError
from coawilda_app.api.routes import pages


@pytest.fixture(autouse=True)
def static(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "DASHBOARD", tmp_path)
    (tmp_path / "static").mkdir()
    for name in ("static/index.html", "static/main.js", "static/notes.txt", "outside.js"):
        (tmp_path / name).write_text(name)


def test_dashboard_files_have_their_type_and_a_strict_policy():
    for response, media_type in [
        (pages.dashboard(), "text/html"),
        (pages.dashboard_file("main.js"), "text/javascript"),
    ]:
        assert response.headers["content-type"] == f"{media_type}; charset=utf-8"
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["../outside.js", "notes.txt", "*.js", "\0"])
def test_nothing_else_is_served(name):
    with pytest.raises(ApiError, match="no such file"):
        pages.dashboard_file(name)


@pytest.mark.parametrize("path", ["/", "/dashboard/"])
def test_near_misses_lead_to_the_dashboard(http, path):
    assert http.get(path).next_request.url.path == "/dashboard"

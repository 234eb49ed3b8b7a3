import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from coawilda_app.client import Client
from coawilda_app.demo.newsroom import Newsroom
from tests.support.browser import chromium
from tests.support.process import wait_until
from tests.support.service import COAWILDA, environment, run_command


@contextmanager
def demo(tmp_path):
    """Run where a real data folder would be, with settings that point at another."""
    env = environment({"TMPDIR": str(tmp_path), "COAWILDA_DATA_DIR": str(tmp_path / "real"), "COAWILDA_WRITE_KEY": "k"})
    with subprocess.Popen([*COAWILDA, "demo"], env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    output = ""
    for line in process.stdout:
        output += line
        if text in line:
            return output
    pytest.fail(f"no {text!r} in {output}")


def test_lists_and_a_drift_appear_and_ctrl_c_cleans_up(tmp_path):
    with demo(tmp_path) as process:
        output = read_until(process, "rising:")
        assert "generated" in output
        assert len(re.findall(r"For reader-\d+, who mostly reads .*:\n(  \w+ +\w.+\n){5}", output)) == 3
        with Client(re.search(r"(http://\S+)/dashboard", output)[1]) as client:
            assert re.search(r"clicks_total.*personalized.* [1-9]\d+", client.metrics())
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            assert not client.is_alive()
    assert list(tmp_path.iterdir()) == []


def test_nothing_outlives_a_killed_demo(tmp_path):
    with demo(tmp_path) as process, Client(re.search(r"(http://\S+)/", read_until(process, "Dashboard"))[1]) as client:
        process.kill()
        wait_until(lambda: not client.is_alive())
    wait_until(lambda: list(tmp_path.iterdir()) == [])


@pytest.mark.parametrize("flag", ["--port", "--news-port"])
def test_a_port_in_use_is_left_alone(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_command("demo", flag, taken.getsockname()[1])
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()
    assert result.returncode == 1
    assert re.match("error: (the demo's service did not start: )?cannot listen on", result.stderr)


def test_a_visitor_of_the_news_page_is_shown_more_of_what_they_read(tmp_path):
    with demo(tmp_path) as process, chromium() as browser:
        news, service = re.findall(r"(http://[\d.:]+)/", read_until(process, "Dashboard"))
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(news)
        subject = page.locator("#for-you li").last.get_attribute("data-subject")
        own = page.locator(f"#for-you li[data-subject={subject}]")
        before, read = own.count(), []
        for _ in range(3):
            read.append(page.locator(f"li[data-subject={subject}]").first.get_attribute("data-item-id"))
            card = page.locator(f"li[data-item-id={read[-1]}]")
            card.first.click()
            expect(card).to_have_count(0, timeout=30_000)
        assert own.count() > before or before > 5

        visitor = page.inner_text("#visitor")
        with Client(service) as client:
            assert [row.item_id for row in client.user(visitor).interactions if row.type == "click"] == read
        page.click("#start-again")
        expect(page.locator("#visitor")).not_to_have_text(re.compile(f"^({visitor})?$"), timeout=30_000)
        assert errors == []


def test_readers_click_only_what_they_were_shown_and_all_is_dated_by_the_clock(service):
    start = time.time()
    with Client(service.url) as client:
        newsroom = Newsroom(client)
        reads = newsroom.launch()
        newsroom.advance()
        assert all(start - 600 < item.timestamp <= time.time() for item in client.items())
        assert len(reads) > 100
        assert [scenario.name for scenario in client.scenarios()] == ["front-page"]
        for reader in {read.reader for read in reads}:
            export = client.user(reader)
            assert {row.item_id for row in export.interactions} <= {row.item_id for row in export.exposure}
            assert all(start <= row.timestamp <= time.time() for row in export.interactions)

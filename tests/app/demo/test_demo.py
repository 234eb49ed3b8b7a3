import re
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import islice

import pytest

from coawilda_app.client import Client
from coawilda_app.demo.site import editions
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
            assert re.search(r"requests_total.*/recommend/.* [1-9]\d+", client.metrics())
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            assert not client.is_alive()
    assert list(tmp_path.iterdir()) == []


def test_nothing_outlives_a_killed_demo(tmp_path):
    with demo(tmp_path) as process, Client(re.search(r"(http://\S+)/", read_until(process, "Dashboard"))[1]) as client:
        process.kill()
        wait_until(lambda: not client.is_alive())
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_left_alone():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_command("demo", "--port", taken.getsockname()[1])
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()
    assert result.returncode == 1
    assert result.stderr.startswith("error: the demo's service did not start: cannot listen on")


def test_the_news_never_runs_out():
    items = [item for edition in islice(editions(), 2500) for item in edition.items]
    times = [item.timestamp for item in items]
    assert len({item.item_id for item in items}) == 2500
    assert times == sorted(times)
    assert times[-1] <= time.time()

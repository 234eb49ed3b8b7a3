import os
import re
import signal
from contextlib import contextmanager

import httpx
import pytest

from tests.support.process import wait_until
from tests.support.service import Service, run_command


def ready_workers(service):
    return [int(pid) for pid in re.findall(r"\[(\d+)\] Ready on", service.output())]


@contextmanager
def connect_to(service, worker, others):
    """A client whose one connection leads to `worker`: the others are held still until it has been accepted."""
    with httpx.Client(base_url=service.url, timeout=60, trust_env=False) as client:
        for pid in set(others) - {worker}:
            os.kill(pid, signal.SIGSTOP)
        client.get("/readyz").raise_for_status()
        for pid in others:
            os.kill(pid, signal.SIGCONT)
        yield client


def test_workers_act_as_one_service(store_flags):
    with Service(*store_flags, "--workers", 2) as service:
        wait_until(lambda: len(ready_workers(service)) == 2)
        pids = ready_workers(service)
        with connect_to(service, pids[0], pids) as one, connect_to(service, pids[1], pids) as other:
            for turn in range(1, 41):
                writer, reader = (one, other) if turn % 2 else (other, one)
                writer.post("/interactions", json={"user_id": turn % 7, "item_id": turn % 11}).raise_for_status()
                assert reader.get("/stats").json()["interactions"] == turn
            assert one.get("/recommend/1").json()["items"] == other.get("/recommend/1").json()["items"]

        os.kill(pids[0], signal.SIGKILL)
        wait_until(lambda: len(ready_workers(service)) == 3)
        *_, replacement = ready_workers(service)
        with connect_to(service, replacement, [pids[1]]) as client:
            assert client.get("/stats").json()["interactions"] == 40
        assert service.stop() == 0
        assert "Traceback" not in service.output()


def test_the_parent_holds_the_folder_and_its_workers_end_with_it():
    with Service("--workers", 2) as service:
        second = run_command("serve", "--port", 0, "--data-dir", service.data_dir)
        assert (second.returncode, "in use" in second.stderr) == (1, True)
        service.process.kill()
        wait_until(lambda: not service.is_ready())


def test_workers_that_cannot_start_end_the_service():
    with pytest.raises(RuntimeError, match=r"(?s)exited with 1.*unknown model 'nonesuch'"):
        Service("--workers", 2, "--model", "nonesuch").__enter__()

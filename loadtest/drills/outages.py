"""A store that is down, frozen, full or emptied."""

import resource
import shutil
import signal
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from loadtest.drills.traffic import Traffic, deployment, lists
from tests.support.process import wait_until

_LARGEST_DISK = 1 << 30


def redis_outages(patience):
    with deployment("redis", snapshot_seconds=1) as (service, redis):
        return _endure(service, {"down": _down(redis), "frozen": _frozen(redis), "full": _full(redis)}, patience)


def disk_full(patience, small_disk=None):
    """Fills a small file system if given one. Otherwise it forbids the process to write to files (Linux only)."""
    with (
        tempfile.TemporaryDirectory(dir=small_disk) as folder,
        deployment("sqlite", "--data-dir", folder, snapshot_seconds=1) as (service, _),
    ):
        return _endure(service, {"full": _filled(Path(folder)) if small_disk else _unwritable(service)}, patience)


def emptied_folder(workers=1, times=3):
    """Deletes every file of the data folder under a busy service, and at last kills it."""
    with deployment("sqlite", "--workers", workers, snapshot_seconds=1) as (service, _):
        with Traffic(service.url) as traffic:
            for _ in range(times):
                traffic.wait_for(1500)
                for path in list(service.data_dir.iterdir()):
                    path.unlink(missing_ok=True)
            traffic.wait_for(500)
            service.kill()
        return f"emptied {times} times; after kill -9, {traffic.verify(service.start())}"


def _endure(service, faults, patience):
    waits = {}
    with Traffic(service.url) as traffic:
        for name, fault in faults.items():
            traffic.wait_for(200)
            with fault:
                waits[name] = max(wait_until(lambda: _refusal_seconds(service)) for _ in range(2))
                assert waits[name] < patience, f"{name}: a write waited {waits[name]:.1f} s for its 503"
                assert all(lists(service)), f"{name}: a list is empty"
                assert service.is_ready(), f"{name}: not ready"
        traffic.wait_for(200)
    traffic.verify(service)
    service.kill()
    refusals = ", ".join(f"{name}: 503 in {seconds:.1f} s" for name, seconds in waits.items())
    return f"{refusals}; reads went on and writes came back; after kill -9, {traffic.verify(service.start())}"


def _refusal_seconds(service):
    began = time.monotonic()
    answer = service.http.post("/items", json={"item_id": "probe"})
    if answer.status_code == 200:
        return None
    assert answer.status_code == 503, answer.text
    assert int(answer.headers["Retry-After"]) > 0
    return time.monotonic() - began


@contextmanager
def _down(redis):
    redis.kill()
    yield
    redis.start()


@contextmanager
def _frozen(redis):
    redis.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        redis.process.send_signal(signal.SIGCONT)


@contextmanager
def _full(redis):
    redis.client.config_set("maxmemory", 1)
    yield
    redis.client.config_set("maxmemory", 0)


@contextmanager
def _unwritable(service):
    soft, hard = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, hard))
    yield
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (soft, hard))


@contextmanager
def _filled(folder):
    assert shutil.disk_usage(folder).total <= _LARGEST_DISK, "the file system to fill must be 1 GiB or smaller"
    ballast = folder / "ballast"
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))
    yield
    ballast.unlink()

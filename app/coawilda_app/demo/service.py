"""A service in a child process, whose data is deleted when it ends."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coawilda.errors import InputError
lazy from coawilda_app.settings import load_settings
lazy from coawilda_app.workers import run_service


@contextmanager
def temporary_service(port: int, variables: dict[str, str]) -> Iterator[str]:
    """Yields its URL once it is ready. Only the given COAWILDA_* variables reach it, so it touches no real store."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("COAWILDA_")}
    environment |= variables
    with tempfile.TemporaryDirectory(prefix="coawilda-demo-") as folder:
        log = Path(folder, "service.log")
        command = [sys.executable, "-m", __name__, folder, str(port)]
        with (
            log.open("wb") as output,
            subprocess.Popen(
                command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
            ) as process,
        ):
            try:
                yield _address(process, log)
            finally:
                process.kill()


def _address(process: subprocess.Popen[bytes], log: Path) -> str:
    """Read from the child's log, since whatever answers on a port could be a real service."""
    while True:
        has_ended = process.poll() is not None
        output = log.read_text(encoding="utf-8", errors="replace")
        if has_ended:
            last_line = output.strip().rpartition("\n")[2].removeprefix(f"{InputError.__module__}.InputError: ")
            raise InputError(f"the demo's service did not start: {last_line}")
        if ready := re.search(r"Ready on (http://\S+)\n", output):
            return ready[1]
        time.sleep(0.1)


def _serve(folder: str, port: int) -> None:
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()

    run_service(load_settings(data_dir=Path(folder, "data"), port=port))


def _end_with_parent(folder: str) -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end closes, even if it was killed
    # As another program, because a service that is still running would restore the folder that it finds emptied.
    os.execv(sys.executable, [sys.executable, "-c", "import shutil, sys; shutil.rmtree(sys.argv[1], True)", folder])


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))

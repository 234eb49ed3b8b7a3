"""A server process on a loopback port."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout=60, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} did not come true in {timeout} s")
        time.sleep(pause)
    return value


class Server:
    """Runs in a scratch folder of its own, which lasts, like the port, until the `with` block ends."""

    def __init__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="coawilda-")
        self.folder = Path(self._scratch.name)
        self.port = free_port()
        self.process = None
        self.env = None

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    def launch(self):
        with (self.folder / "output.log").open("ab") as output:
            self.process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                env=self.env,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def start(self):
        """Launch the server and wait until it is ready, which takes a while if kernels have to be compiled."""
        self.launch()
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), timeout=300)
        if self.process.poll() is not None:
            raise RuntimeError(f"the server exited with {self.process.returncode}:\n{self.output()}")
        return self

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """Send SIGKILL to the server and its workers."""
        if self.process is not None and self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def output(self):
        return (self.folder / "output.log").read_text()

    def close(self):
        self.kill()
        self._scratch.cleanup()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

"""Runs the service in this process, or in workers that share its socket and its store."""

import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import MutableSequence
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

from coawilda.errors import InputError, NewerFormatError, SnapshotError
from coawilda_app.api.app import create_app
from coawilda_app.api.server import listen, run
from coawilda_app.engine import Engine
from coawilda_app.engine.state import validate_config
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.precompile import PROCESSES, precompile
from coawilda_app.settings import Settings
from coawilda_app.store import open_store
from coawilda_app.store.folder import claim_folder

log = logging.getLogger(__name__)


def run_service(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    _prepare_process()
    with suppress(InputError):  # the settings may be valid only together with the stored ones
        precompile(settings.wanted_config())
    if settings.workers == 1:
        run(create_app(settings, Engine(settings)), settings)
        return
    with (
        claim_folder(settings),
        listen(settings) as listener,
        tempfile.TemporaryDirectory(prefix="coawilda-") as shared,
    ):
        open_store(settings).close()  # so that it is created, or found unreachable, only once
        with suppress(InputError, MemoryError):  # loads the kernels once; the workers report bad settings
            validate_config(settings.wanted_config())
        _Supervisor(settings, listener, Path(shared)).supervise()


def _prepare_process() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    logging.getLogger("coawilda_app").setLevel(logging.INFO)
    # Until the server takes the signals over, there is nothing to drain.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))


class _Supervisor:
    """Starts the workers, replaces one that dies, and stops them all on a signal."""

    def __init__(self, settings: Settings, listener: socket.socket, shared_dir: Path) -> None:
        self._settings, self._listener, self._shared_dir = settings, listener, shared_dir
        self._acknowledged, self._pausing, self._started = (
            cast(MutableSequence[int], PROCESSES.RawArray("q", settings.workers)) for _ in range(3)
        )
        self._workers: dict[int, BaseProcess] = {}
        self._is_stopping = False

    def supervise(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        try:
            for worker in range(self._settings.workers):
                self._launch(worker)
            while not self._is_stopping:
                wait([process.sentinel for process in self._workers.values()], timeout=0.1)
                self._replace_the_dead()
        finally:
            self._listener.close()
            while running := [process for process in self._workers.values() if process.is_alive()]:
                for process in running:
                    process.terminate()  # more than once, since a worker that was just forked can miss it
                running[0].join(1)

    def _stop(self, *_: object) -> None:
        self._is_stopping = True

    def _launch(self, worker: int) -> None:
        group = WorkerGroup(worker, self._acknowledged, self._pausing, self._started, self._shared_dir)
        arguments = (self._settings, group, self._listener, os.getpid())
        self._workers[worker] = PROCESSES.Process(target=_work, args=arguments, name=f"worker {worker}")
        self._workers[worker].start()

    def _replace_the_dead(self) -> None:
        for worker, process in list(self._workers.items()):
            if process.exitcode is None or self._is_stopping:
                continue
            self._pausing[worker] = 0
            if not self._started[worker]:
                raise InputError(f"worker {worker} could not start: it ended with code {process.exitcode}")
            if process.exitcode > 0:
                time.sleep(1)  # the store may be down
            log.error("worker %d ended with code %d, and is replaced", worker, process.exitcode)
            self._launch(worker)


def _work(settings: Settings, workers: WorkerGroup, listener: socket.socket, parent: int) -> None:
    _prepare_process()
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    try:
        run(create_app(settings, Engine(settings, workers)), settings, [listener])
    except (InputError, NewerFormatError, SnapshotError, OSError) as error:
        log.critical("%s", error)
        sys.exit(1)


def _end_with(parent: int) -> None:
    """An orphan would hold the port, and use a data folder that is no longer locked."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)

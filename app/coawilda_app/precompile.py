"""Fills the kernel cache from child processes, before the first start.

They share the work among the cores. And compiling leaves a process about 1 GB larger for good, which ends with them.
"""

import gc
import hashlib
import logging
import multiprocessing
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from coawilda.config import Config
from coawilda.kernels.jit import cache_folder, fingerprint
from coawilda.learning.compile_jobs import compile_jobs
from coawilda.learning.loop import compiled_learn_touches
from coawilda.models.registry import model_names_in
from coawilda.recommender import Recommender

log = logging.getLogger(__name__)

# A forked child inherits the imports and the loaded kernels. Elsewhere it imports them again.
PROCESSES = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
_MOST_PROCESSES = 3  # the longest job is about a third of all


def precompile(config: Config) -> None:
    """Call it before any thread starts. If a child fails, the caller compiles what is missing, and meets the error."""
    folder = cache_folder(compiled_learn_touches)
    if folder is None or (marker := folder / f"compiled-{_digest(config)}").exists():
        return
    log.info("compiling, which only the first start does")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    _in_children(min(cores, _MOST_PROCESSES), _run_jobs, config, PROCESSES.Value("i", 0), os.getpid())
    if _in_children(1, _warm_up, config):
        with suppress(OSError):
            marker.touch()


def _digest(config: Config) -> str:
    """Of all that decides whether the cache is good."""
    sources = sorted(Path(str(files("coawilda"))).rglob("*.py"))
    code = [(fingerprint(path), path.stat().st_mtime) for path in sources]
    tools = sys.version, version("numba"), get_host_cpu_name()
    return hashlib.sha256(repr((code, tools, model_names_in(config.model_dump()))).encode()).hexdigest()[:16]


def _in_children(count: int, work: Callable[..., None], *arguments: object) -> bool:
    """Whether all of them succeeded."""
    children = [PROCESSES.Process(target=_child, args=(work, *arguments)) for _ in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return not any(child.exitcode for child in children)


def _child(work: Callable[..., None], *arguments: object) -> None:
    gc.disable()  # collections take an eighth of the compiler's time, and free little
    try:
        work(*arguments)
    except Exception:
        sys.exit(1)


def _run_jobs(config: Config, taken: Synchronized[int], parent: int) -> None:
    jobs = compile_jobs(config)
    while os.getppid() == parent:
        with taken.get_lock():
            number = taken.value
            taken.value += 1
        if number >= len(jobs):
            return
        jobs[number]()


def _warm_up(config: Config) -> None:
    Recommender(config=config).warm_up()

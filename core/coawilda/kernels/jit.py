"""Decorators that compile functions with numba, and a cache that notices edits to the files they call into.

With `NUMBA_DISABLE_JIT=1` the same functions run in the interpreter, where a debugger and coverage reach them.
With `NUMBA_BOUNDSCHECK=1` compiled code checks every index; otherwise it checks none.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

IS_COMPILING = not numba.config.DISABLE_JIT
# Enough to vectorise sums. The flags left out would let the compiler assume away NaN and infinity.
OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from coawilda\.([\w.]+) import", re.MULTILINE)
_NAMED_TUPLE = re.compile(rb"^class (\w+)\(NamedTuple\)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call.

    It keeps the GIL: beside a thread that is saving a snapshot, every release would cost a wait to get it back.
    """
    return _compile(function)


def background[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for long work in another thread: it lets go of the GIL."""
    return _compile(function, nogil=True)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A small helper that is inlined into the kernels that call it. Called from Python, it is not compiled."""
    return _register(function, forceinline=True)


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, for a larger function that should stay a call."""
    return _register(function)


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a function now, for kernels to call through a pointer. An error in it is printed, not raised."""
    return _cached(partial(numba.cfunc, signature, **OPTIONS), function)


def cache_folder(compiled: Any) -> Path | None:
    """Where a kernel is cached. None if nothing is compiled, or no folder is writable."""
    path = compiled.stats.cache_path if IS_COMPILING else None
    return Path(path) if path else None


def _register[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    if not IS_COMPILING:
        return _interpreted(function)
    return cast(Function, register_jitable(**OPTIONS, **options)(function))


def _compile[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    if not IS_COMPILING:
        return _interpreted(function)
    return cast(Function, _cached(partial(numba.njit, **OPTIONS, **options), function))


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    # numba names its cache files after the function, and checks only the function's own source file.
    suffix = "_" + fingerprint(Path(function.__code__.co_filename)) + _named_tuples()
    function.__qualname__ = function.__qualname__.removesuffix(suffix) + suffix
    try:
        return decorator(cache=True)(function)
    except RuntimeError:  # no folder is writable: compile on every start
        return decorator()(function)


def _interpreted[Function: Callable[..., Any]](function: Function) -> Function:
    """Hashes overflow on purpose, which compiled code does without a warning."""
    return np.errstate(all="ignore")(function)


@cache
def _named_tuples() -> str:
    """A digest of their names. numba cannot read a kernel's cache at all if it names a class that has since gone."""
    names = [(path.relative_to(_PACKAGE), _NAMED_TUPLE.findall(path.read_bytes())) for path in _PACKAGE.rglob("*.py")]
    return hashlib.sha256(repr(sorted(each for each in names if each[1])).encode()).hexdigest()[:4]


@cache
def fingerprint(path: Path) -> str:
    """A digest of a source file, of all that it imports from this package, and of whether bounds are checked."""
    source = path.read_bytes()
    digest = hashlib.sha256(source + b"%d" % bool(numba.config.BOUNDSCHECK))
    for module in _IMPORT.findall(source):
        imported = _PACKAGE.joinpath(*module.decode().split(".")).with_suffix(".py")
        if imported.exists():
            digest.update(fingerprint(imported).encode())
    return digest.hexdigest()[:8]

"""Compiles kernels, with a cache that notices edits to the files they call into."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums. The flags left out would let the compiler assume away NaN and infinity.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(rb"^from coawilda\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. It checks no bounds. For a method, see `native.methods.compiled`.

    It keeps the GIL: beside a thread that is saving a snapshot, every release would cost a wait to get it back.
    """
    return _compile(function)


def background(function: Function) -> Function:
    """Like `kernel`, for long work in another thread: it lets go of the GIL."""
    return _compile(function, nogil=True)


def inline(function: Function) -> Function:
    """A small helper that must melt into the kernels that call it. Called from Python, it is not compiled.

    It counts no references, which would cost more than its work. So it cannot make or return an array, and must not
    call a kernel that does.
    """
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True, _nrt=False)(function))


def view(function: Function) -> Function:
    """Like `inline`, for a helper that returns part of an array. Its source is pasted into its callers."""
    return _compile(function, inline="always")


def _compile(function: Function, **options: object) -> Function:
    # numba names its cache files after the function, and checks only the function's own source file.
    function.__qualname__ += "_" + _fingerprint(Path(function.__code__.co_filename))
    compiled = numba.njit(function, **_OPTIONS, **options, _nrt=True)
    with suppress(RuntimeError):  # no folder is writable: compile on every start
        compiled.enable_caching()
    return cast(Function, compiled)


@cache
def _fingerprint(path: Path) -> str:
    """A digest of a source file and of all that it imports from this package."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for module in _IMPORT.findall(source):
        imported = Path(__file__).parent.joinpath(*module.decode().split(".")).with_suffix(".py")
        if imported.exists():
            digest.update(_fingerprint(imported).encode())
    return digest.hexdigest()[:8]

"""The snapshot file: a zip of NumPy arrays and MessagePack values, each with its CRC. Nothing is pickled.

A member's name is its path in the nested state. A list is a run of length-prefixed pieces.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike, fsync
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import IO, Any

import msgspec
import numpy as np
from numpy.lib import format as npy

from coawilda.errors import NewerFormatError, SnapshotError
from coawilda.kernels.arrays import Array, State, Streamed

type File = str | PathLike[str] | IO[bytes]

FORMAT = 2
_CONTENTS = "contents"  # a zip's own directory has no checksum, so damage to it could hide members
# Small pieces, so that a thread that saves lets go of the GIL often.
_VALUES_PER_PIECE = 500
_BYTES_PER_PIECE = 1 << 20


def write_snapshot(file: File, state: State) -> None:
    """A file at that path is replaced only by a whole new one."""
    if isinstance(file, str | PathLike):
        with TemporaryDirectory(dir=Path(file).parent) as folder:
            with (draft := Path(folder, "draft")).open("wb") as opened:
                write_snapshot(opened, state)
                opened.flush()
                fsync(opened.fileno())
            draft.replace(file)
        return
    with zipfile.ZipFile(file, "w") as archive:
        for name, pieces in _members({"format": FORMAT, **state}):
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
        archive.writestr(_CONTENTS, msgspec.msgpack.encode(archive.namelist()))


def read_snapshot(file: File) -> State:
    state: State = {}
    try:
        with zipfile.ZipFile(file) as archive:
            version = msgspec.msgpack.decode(archive.read("format.value"), type=int)
            if version > FORMAT:
                raise NewerFormatError(f"this snapshot has format {version}, and this release reads {FORMAT}: upgrade")
            for name in msgspec.msgpack.decode(archive.read(_CONTENTS), type=list[str]):
                with archive.open(name) as member:
                    _place(state, name, member)
    except FileNotFoundError, PermissionError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError, RuntimeError, TokenError) as error:
        raise SnapshotError(f"the snapshot is damaged, or is not a snapshot: {error}") from error
    return state


def digest(state: State) -> str:
    checksum = hashlib.sha256()
    for name, pieces in _members(state):
        checksum.update(name.encode())
        for piece in pieces:
            checksum.update(piece)
    return checksum.hexdigest()


def _members(state: State, prefix: str = "") -> Iterator[tuple[str, Iterable[bytes]]]:
    for key, value in state.items():
        name = prefix + key
        if isinstance(value, np.ndarray):
            yield f"{name}.npy", _array_pieces(value.dtype, value.shape, [value])
        elif isinstance(value, Streamed):
            yield f"{name}.npy", _array_pieces(value.dtype, (value.length,), value.pieces)
        elif _is_branch(value):
            yield from _members(value, f"{name}/")
        elif isinstance(value, Sequence) and not isinstance(value, str | bytes | tuple):
            yield f"{name}.list", _list_pieces(value)
        else:
            yield f"{name}.value", [msgspec.msgpack.encode(value)]


def _is_branch(value: object) -> bool:
    """Whether a dict holds anything that needs a member of its own."""
    return isinstance(value, dict) and any(
        isinstance(key, str) and key.isidentifier() and (isinstance(child, np.ndarray | Streamed) or _is_branch(child))
        for key, child in value.items()
    )


def _array_pieces(dtype: np.dtype[Any], shape: tuple[int, ...], arrays: Iterable[Array]) -> Iterator[bytes]:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": shape})
    yield header.getvalue()
    count = max(_BYTES_PER_PIECE // dtype.itemsize, 1)
    for array in arrays:
        flat = array.reshape(-1)
        for start in range(0, len(flat), count):
            yield _with_zero_padding(flat[start : start + count]).tobytes()


def _with_zero_padding(records: Array) -> Array:
    """NumPy leaves stray memory between a record's fields, which would make equal states differ."""
    names = records.dtype.names or ()
    if len(records.dtype.descr) == len(names) or not names:
        return records
    clean = np.zeros(len(records), records.dtype)
    for name in names:
        clean[name] = records[name]
    return clean


def _list_pieces(values: Sequence[Any]) -> Iterator[bytes]:
    for start in range(0, len(values), _VALUES_PER_PIECE):
        piece = msgspec.msgpack.encode(values[start : start + _VALUES_PER_PIECE])
        yield len(piece).to_bytes(8, "little") + piece


def _place(state: State, name: str, member: IO[bytes]) -> None:
    path, kind = name.rsplit(".", 1)
    *branches, key = path.split("/")
    for branch in branches:
        state = state.setdefault(branch, {})
    if kind == "npy":
        state[key] = npy.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end is also what checks the CRC
            raise ValueError(f"{name} is longer than its header says")
    elif kind == "list":
        state[key] = []
        while size := member.read(8):
            state[key] += msgspec.msgpack.decode(member.read(int.from_bytes(size, "little")))
    else:
        state[key] = msgspec.msgpack.decode(member.read())

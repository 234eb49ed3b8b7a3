"""Named tuples of arrays that kernels pass by reference.

numba passes a tuple by value, and unpacks each of its arrays at every call from Python. For all of a recommender's
tables that takes longer than making a list, and far longer to compile. So each group of arrays is copied, once, into
a `structref` with the same fields. The arrays themselves are shared.
"""

import zlib
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any, cast

from numba import typeof, types
from numba.experimental import structref
from numba.extending import typeof_impl

from coawilda.kernels.jit import IS_COMPILING, callback, kernel


class _StructType(types.StructRef):  # type: ignore[misc]
    """Has a short name. numba's spells out every nested field, and goes into each symbol: megabytes for the largest."""

    def __init__(self, fields: Any) -> None:
        super().__init__(fields)
        self.name: str = f"{type(self).__name__}_{sha256(self.name.encode()).hexdigest()[:16]}"


class _Struct(structref.StructRefProxy):  # type: ignore[misc]
    """From Python it reads like the tuple that it was made from."""

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["fields"], name)


def struct[Fields: tuple[Any, ...]](owner: type[Fields]) -> type[Fields]:
    """Lets `Structs.of` take a named tuple class."""
    kinds: Any = owner
    for name, base in (("StructType", _StructType), ("Struct", _Struct)):
        # Named as attributes of the class, so that the kernel cache finds them again.
        names = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.{name}"}
        setattr(owner, name, type(f"{owner.__name__}{name}", (base,), names))
    structref.define_proxy(kinds.Struct, structref.register(kinds.StructType), kinds._fields)
    constructor = kinds.Struct

    def construct(fields: Any) -> Any:
        return constructor(*fields)

    # The kernel cache tells tuples apart by their class and types alone, and would miss a field that is renamed.
    construct.__qualname__ = f"new_{owner.__name__}_{zlib.crc32(' '.join(kinds._fields).encode()):08x}"
    kinds.construct = staticmethod(kernel(construct))
    return owner


class Structs:
    """Makes structs, and reuses those whose arrays have not been replaced since."""

    def __init__(self) -> None:
        self._made: dict[object, Any] = {}

    def of[Fields: tuple[Any, ...]](self, fields: Fields, name: str = "") -> Fields:
        """A struct keeps its arrays alive, so one that is out of date is still safe to read."""
        if not IS_COMPILING:
            return fields
        whole = self._with_inner(fields, name)
        made = self._made.get((type(whole), name))
        if made is None or not _are_same(made.fields, whole):
            made = self._made[type(whole), name] = whole.construct(whole)
            made.fields = whole
        return cast(Fields, made)

    def _with_inner(self, fields: Any, name: str) -> Any:
        """A field that could be a struct becomes one too."""
        return fields._make(self.of(each, name) if hasattr(type(each), "construct") else each for each in fields)


class CompilePlan(Structs):
    """Compiles nothing and makes no struct. It works out their types, and notes what would have been compiled."""

    def __init__(self) -> None:
        # One job for each function, because two processes must not add to one function's cache at the same time.
        self._signatures: dict[Any, list[Any]] = {}

    def of[Fields: tuple[Any, ...]](self, fields: Fields, name: str = "") -> Fields:
        kinds = fields = self._with_inner(fields, name)
        self.add_call(kinds.construct, fields)
        kind = kinds.StructType(list(zip(kinds._fields, map(typeof, fields), strict=True)))
        return cast(Fields, Planned(self, kind, fields))

    def add_call(self, compiled: Any, *arguments: object) -> None:
        self._signatures.setdefault(compiled, []).append(tuple(map(typeof, arguments)))

    def add_callback(self, function: Callable[..., Any], signature: Any) -> Planned:
        self._signatures.setdefault(function, []).append(signature)
        return Planned(self, types.FunctionType(signature))

    def jobs(self) -> list[Callable[[], None]]:
        return [partial(_compile_each, function, signatures) for function, signatures in self._signatures.items()]


class Planned:
    """Stands for a struct or a compiled method in a `CompilePlan`, and has its numba type."""

    def __init__(self, plan: CompilePlan, kind: Any, fields: Any = None) -> None:
        self.plan, self.kind, self.fields = plan, kind, fields


typeof_impl.register(Planned)(lambda planned, _: planned.kind)


def _compile_each(function: Any, signatures: list[Any]) -> None:
    for signature in dict.fromkeys(signatures):
        if isinstance(signature, tuple):
            function.compile(signature)
        else:
            callback(function, signature)


def _are_same(old: Any, new: Any) -> bool:
    if isinstance(new, tuple):
        return old is new or all(one is other or _are_same(one, other) for one, other in zip(old, new, strict=True))
    return isinstance(new, int | float) and bool(old == new)

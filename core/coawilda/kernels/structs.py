"""Named tuples of arrays that kernels pass by reference.

numba passes a tuple by value, and unpacks each of its arrays at every call from Python. For all of a recommender's
tables that takes longer than making a list, and far longer to compile. So each group of arrays is copied, once, into
a `structref` with the same fields. The arrays themselves are shared.
"""

from typing import Any, TypeVar, cast

from numba import types
from numba.experimental import structref

from coawilda.kernels.jit import IS_COMPILING, kernel

Fields = TypeVar("Fields", bound=tuple[Any, ...])


class _Struct(structref.StructRefProxy):  # type: ignore[misc]
    """From Python it reads like the tuple that it was made from."""

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["fields"], name)


def struct(owner: type[Fields]) -> type[Fields]:
    """Lets `Structs.of` take a named tuple class."""
    kinds: Any = owner
    for name, base in (("StructType", types.StructRef), ("Struct", _Struct)):
        # Named as attributes of the class, so that the kernel cache finds them again.
        names = {"__module__": owner.__module__, "__qualname__": f"{owner.__qualname__}.{name}"}
        setattr(owner, name, type(f"{owner.__name__}{name}", (base,), names))
    structref.define_proxy(kinds.Struct, structref.register(kinds.StructType), kinds._fields)
    constructor = kinds.Struct

    def construct(fields: Any) -> Any:
        return constructor(*fields)

    construct.__qualname__ = f"new_{owner.__name__}"
    kinds.construct = staticmethod(kernel(construct))
    return owner


class Structs:
    """Makes structs, and reuses those whose arrays have not been replaced since."""

    def __init__(self) -> None:
        self._made: dict[object, Any] = {}

    def of(self, fields: Fields, name: str = "") -> Fields:
        """A struct keeps its arrays alive, so one that is out of date is still safe to read."""
        if not IS_COMPILING:
            return fields
        made = self._made.get((type(fields), name))
        if made is None or not _are_same(made.fields, fields):
            made = self._made[type(fields), name] = fields.construct(fields)  # type: ignore[attr-defined]
            made.fields = fields
        return cast(Fields, made)


def _are_same(old: Any, new: Any) -> bool:
    if isinstance(new, tuple):
        return old is new or all(one is other or _are_same(one, other) for one, other in zip(old, new, strict=True))
    return isinstance(new, int | float) and bool(old == new)

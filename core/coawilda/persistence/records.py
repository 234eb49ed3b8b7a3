"""All users' lists as one flat array of records, with the row of each record's owner."""

import numpy as np

from coawilda.kernels.arrays import Array, State
from coawilda.kernels.ragged import Ragged


def flattened(lists: Ragged, users: int) -> tuple[Array, Array]:
    return np.concatenate([lists.lists.values[:0], *lists.pieces(users)]), owners_of(lists.lengths(users))


def owners_of(lengths: Array) -> Array:
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def as_lists(records: Array, owners: Array, users: int) -> State:
    """What `Ragged.restore` takes. Each owner's records keep their order."""
    return {"lengths": np.bincount(owners, minlength=users), "values": records[np.argsort(owners, kind="stable")]}


def pairs_of(records: Array, owners: Array) -> Array:
    """One number for each pair of a user and an item."""
    return owners.astype(np.int64) << 32 | records["item_row"]  # type: ignore[no-any-return]


def converted(old: Array, dtype: np.dtype[np.record]) -> Array:
    """The fields that both have are copied, and the rest are zero. Times are cut to what the new field can hold."""
    new = np.zeros(len(old), dtype)
    for name in set(old.dtype.names or ()) & set(dtype.names or ()):
        new[name] = old[name].clip(0, 2**32 - 1) if dtype[name] == np.uint32 else old[name]
    return new

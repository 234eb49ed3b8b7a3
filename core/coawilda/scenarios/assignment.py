"""Which variant a user is in."""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np

from coawilda.kernels.arrays import Array

BUCKETS = 10_000


def user_hash(salt: str, user_id: str, modulus: int) -> int:
    return int.from_bytes(blake2b(f"{salt}\0{user_id}".encode(), digest_size=8).digest()) % modulus


class Assignment:
    """Users are hashed into buckets, and each variant owns its share of them.

    When shares change, a variant that shrinks gives up the buckets that it gained last, and no others change hands.
    So a variant that grows keeps all its users, and undoing a change puts everyone back.
    """

    def __init__(self, salt: str, buckets: Mapping[str, list[int]]) -> None:
        self._salt = salt
        self.buckets = {name: np.array(owned, np.uint16) for name, owned in buckets.items()}
        self._names = list(buckets)
        self._owners: Array = np.zeros(BUCKETS, np.uint8)
        for place, owned in enumerate(self.buckets.values()):
            self._owners[owned] = place

    def variant(self, user_id: str) -> str:
        return self._names[int(self._owners[user_hash(self._salt, user_id, BUCKETS)])]

    @property
    def shares(self) -> dict[str, float]:
        return {name: len(owned) / BUCKETS for name, owned in self.buckets.items()}

    def with_shares(self, shares: Mapping[str, float]) -> Assignment:
        quotas = _quotas(shares)
        before: dict[str, list[int]] = {name: owned.tolist() for name, owned in self.buckets.items()}
        released = [bucket for name, owned in before.items() for bucket in reversed(owned[quotas.get(name, 0) :])]
        free = iter(released if before else range(BUCKETS))
        after = {name: before.get(name, [])[:quota] for name, quota in quotas.items()}
        for name, owned in after.items():
            owned.extend(next(free) for _ in range(quotas[name] - len(owned)))
        return Assignment(self._salt, after)


def _quotas(shares: Mapping[str, float]) -> dict[str, int]:
    """The largest variant takes up what rounding leaves."""
    total = sum(shares.values())
    quotas = {name: round(BUCKETS * share / total) for name, share in shares.items()}
    quotas[max(quotas, key=quotas.__getitem__)] += BUCKETS - sum(quotas.values())
    return quotas

"""Interaction types and ratings: their codes, which are facts, and their weights, which are settings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.event_types import FAMILIES, IMPRESSION, WEIGHTS, Family, meaning_of, plain_name, undone_by
from coawilda.kernels.arrays import State, grown, record_type

VIEW = 0  # the code of a plain view, which every recommender has
_MOST_CODES = 4096
_LOW_RATING = 0.4  # of the way up the scale; anything lower is a dislike

FEEDBACK = record_type(
    [("events", "i8"), ("weight", "f4"), ("family", "u1"), ("undoes", "u1"), ("is_impression", "?")], align=True
)


class Kind(NamedTuple):
    """What a code stands for."""

    type: str
    rating: float | None = None


class TypeStats(NamedTuple):
    """For a type with ratings, `weight` is their mean weight."""

    weight: float
    events: int


class Feedback:
    """Gives each type, and each rating within it, a code, and knows what the code means."""

    def __init__(self, config: Config, kinds: Iterable[Kind] = (Kind("view"),)) -> None:
        self._named = {plain_name(name): weight for name, weight in config.feedback.items()}
        self._scale = config.rating_scale
        self.kinds: list[Kind] = []
        self.codes: dict[str | tuple[str, float], int] = {}  # by type alone where there is no rating
        self.table = np.zeros(0, FEEDBACK)
        for kind in kinds:
            self._add(kind)

    def code(self, name: str, rating: float | None) -> int:
        kind = Kind(name, rating)
        if _key(kind) not in self.codes and len(self.kinds) >= _MOST_CODES:
            kind = self._simplified(kind)
        if _key(kind) not in self.codes:
            self._add(kind)
        return self.codes[_key(kind)]

    def weight_of(self, name: str, rating: float | None = None) -> float:
        code = self.codes.get(_key(Kind(name, rating)))
        return self._describe(Kind(name, rating))[0] if code is None else float(self.table.item(code)[1])

    def stats(self) -> dict[str, TypeStats]:
        sums: dict[str, tuple[float, int]] = {}
        for kind, (events, weight, *_) in zip(self.kinds, self.table.tolist(), strict=False):
            if events:
                total, count = sums.get(kind.type, (0.0, 0))
                sums[kind.type] = total + weight * events, count + events
        return {name: TypeStats(round(total / count, 4), count) for name, (total, count) in sums.items()}

    def state(self) -> State:
        return {"kinds": self.kinds, "events": self.table["events"][: len(self.kinds)]}

    @classmethod
    def restored(cls, config: Config, state: State) -> Feedback:
        feedback = cls(config, (Kind(*kind) for kind in state["kinds"]))
        feedback.table["events"][: len(state["events"])] = state["events"]
        return feedback

    def _add(self, kind: Kind) -> None:
        code = self.codes[_key(kind)] = len(self.kinds)
        self.kinds.append(kind)
        self.table = grown(self.table, code + 1)
        self.table[code] = (0, *self._describe(kind))

    def _describe(self, kind: Kind) -> tuple[float, int, int, bool]:
        """Its weight, its family, the family that it undoes, and whether it is an impression."""
        meaning, plain = meaning_of(kind.type), plain_name(kind.type)
        if undone_by(plain) and plain not in self._named:
            return 0.0, 0, undone_by(plain), False
        weight = self._named.get(plain, self._named.get(meaning, WEIGHTS.get(meaning, 1.0)))
        family = FAMILIES.get(meaning, Family(0)) & ~Family.RATING  # a review with no rating replaces none
        if kind.rating is None or weight <= 0:
            return weight, family, 0, meaning == IMPRESSION and weight == 0
        lowest, highest = self._scale
        height = min((kind.rating - lowest) / (highest - lowest), 1.0)
        return -1.0 if height < _LOW_RATING else max(weight, 2 * height), family | Family.RATING, 0, False

    def _simplified(self, kind: Kind) -> Kind:
        """One of a few kinds that means the same. A flood of made-up names must not turn a dislike into a liking."""
        meaning, plain = meaning_of(kind.type), plain_name(kind.type)
        if plain in self._named:
            name = plain
        elif undone := undone_by(plain):
            name = f"undo {undone.name}".lower()
        else:
            name = meaning if meaning in FAMILIES or meaning == IMPRESSION else "other"
        lowest, highest = self._scale
        tenth = (highest - lowest) / 10
        rating = None if kind.rating is None else lowest + min(max((kind.rating - lowest) // tenth, 0), 10) * tenth
        return Kind(name, rating)


def _key(kind: Kind) -> str | tuple[str, float]:
    return kind.type if kind.rating is None else (kind.type, kind.rating)

"""What every simulated site has: a script of things that happen, and visitors who read a list from the top."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coawilda.events import Interaction, Item

_PERSISTENCE = 0.8  # the chance that a visitor reads on to the next item
_WEAR = 0.4  # what is left of an item's attraction each time that a visitor reads past it


class Visit(NamedTuple):
    user_id: str
    time: float | None


class Site(ABC):
    """One run of a simulated site. Its script does not depend on what is shown, so policies meet the same visits."""

    def __init__(self, seed: int) -> None:
        self._luck = random.Random(f"clicks {seed}")
        self._passed: Counter[tuple[str, str]] = Counter()
        self._clicked: set[tuple[str, str]] = set()

    @abstractmethod
    def script(self) -> Iterator[Item | Interaction | Visit]:
        """In order: items as they are published, any history from before the launch, and visits."""

    @abstractmethod
    def attraction(self, user_id: str, item_id: str) -> float:
        """The chance of a click, if the visitor now read this item's title for the first time."""

    def clicks(self, user_id: str, shown: Sequence[str]) -> list[str]:
        """What a visitor clicks in a list. They may leave after any item, and never click one twice."""
        luck = random.Random(self._luck.random())  # one draw a visit, so that luck is the same under every policy
        clicked = []
        for item_id in shown:
            pair = user_id, item_id
            is_attracted = luck.random() < self.attraction(*pair) * _WEAR ** self._passed[pair]
            if is_attracted and pair not in self._clicked:
                self._clicked.add(pair)
                clicked.append(item_id)
            else:
                self._passed[pair] += 1
            if luck.random() > _PERSISTENCE:
                break
        return clicked

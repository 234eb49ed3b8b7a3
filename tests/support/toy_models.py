"""Models in plain Python whose right scores are known, and streams to try them on."""

import random

import numpy as np
from pydantic import Field

from coawilda.datasets.stream import Stream
from coawilda.events import Interaction, Item
from coawilda.models.base import Model, Params


class Alike(Model):
    def learn(self, steps):
        pass

    def score(self, query, candidates):
        return np.zeros(len(candidates), np.float32)

    def can_score(self, query):
        return True


class Latest(Alike):
    """Puts the item that it last learned first, so it would always be right if it learned before the test."""

    latest = -1

    def learn(self, steps):
        self.latest = int(steps["item_row"][-1])

    def score(self, query, candidates):
        return (candidates == self.latest).astype(np.float32)


class Chatty(Alike):
    def learn(self, steps):
        print("learning")


class AimParams(Params):
    aim: float = Field(default=45.0, json_schema_extra={"search": [0, 40]})
    unused: int | None = Field(default=None, json_schema_extra={"search": [1, 100]})
    unsearched: float = 1.0


class Aim(Alike):
    """Prefers the items whose rows are nearest to `aim`."""

    Params = AimParams

    def score(self, query, candidates):
        return -np.abs(candidates - self._params.aim).astype(np.float32)


def picks(choose, *, items=50, interactions=400, seed=0):
    """Items come first. Then users have two events each, on the item numbered `choose(chance, position)`."""
    chance = random.Random(seed)
    events = [Item(f"i{number}", timestamp=0) for number in range(items)]
    events += [Interaction(f"u{n // 2}", f"i{choose(chance, n)}", 1 + n) for n in range(interactions)]
    return Stream.from_events(events)

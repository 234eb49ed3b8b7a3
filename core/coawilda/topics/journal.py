"""The recent episodes and likelihoods."""

from collections import deque

import msgspec
from msgspec.structs import replace

from coawilda.kernels.arrays import State
from coawilda.topics.episodes import Episode

MAX_EPISODES = 200
MAX_POINTS = 2_000


class Journal:
    """Keeps what the dashboard and the report show of drift, within fixed bounds."""

    def __init__(self) -> None:
        self.drifts = 0
        self.episodes: list[Episode] = []
        self.points: deque[tuple[int, float, float]] = deque(maxlen=MAX_POINTS)
        self._examples: dict[int, str] = {}  # the item ids that episodes show, by row

    def record(self, episode: Episode, examples: dict[int, str]) -> None:
        self.drifts += 1
        self.episodes = [*self.episodes, episode][-MAX_EPISODES:]
        shown = {item_id for kept in self.episodes for item_id in kept.examples_before + kept.examples_after}
        self._examples = {row: item_id for row, item_id in (self._examples | examples).items() if item_id in shown}

    def forget(self, item_rows: list[int]) -> None:
        if gone := {self._examples.pop(row) for row in item_rows if row in self._examples}:
            self.episodes = [
                replace(
                    episode,
                    examples_before=tuple(item_id for item_id in episode.examples_before if item_id not in gone),
                    examples_after=tuple(item_id for item_id in episode.examples_after if item_id not in gone),
                )
                for episode in self.episodes
            ]

    def state(self) -> State:
        return {
            "drifts": self.drifts,
            "episodes": msgspec.msgpack.encode(self.episodes),
            "points": [list(point) for point in self.points],
            "examples": [list(example) for example in self._examples.items()],
        }

    def restore(self, state: State) -> None:
        self.drifts = state["drifts"]
        self.episodes = msgspec.msgpack.decode(state["episodes"], type=list[Episode])
        self.points = deque(map(tuple, state["points"]), MAX_POINTS)
        self._examples = dict(state["examples"])

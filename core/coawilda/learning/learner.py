"""Everything that is learned from the facts: the served model, the topics, and recent popularity."""

from collections.abc import Sequence

import numpy as np

from coawilda.config import Config
from coawilda.errors import InputError
from coawilda.events import Item
from coawilda.kernels.arrays import Array, Rows, State, grown
from coawilda.learning.sampler import Sampler
from coawilda.models.base import Model, Params
from coawilda.models.registry import build_model, model_class
from coawilda.models.trending import Trending
from coawilda.ranking.blend import Blend
from coawilda.text.titles import with_title_stressed
from coawilda.topics.awilda import Awilda, Document


class Learner:
    """Holds what is learned, and passes changes of items on to it. It can be thrown away and learned again."""

    def __init__(self, config: Config, watch_text: bool) -> None:
        model = build_model(model_class(config.model), config.params, config)
        if not isinstance(model, Model | Blend):
            raise InputError(f"{config.model!r} is a signal, not a model: name it among the blend's `signals`")
        self.model = model
        self.trending = Trending(Params(), config)
        self.sampler = Sampler(*model.negatives(), config.seed)
        self.topics = Awilda(model.topic_config(), config.seed)
        self.mixtures = np.zeros((0, config.topics.count), np.float32)  # by item; zeros where there is no text
        self._reads_text = watch_text or model.uses_text

    def reserve(self, users: int, items: int) -> None:
        self.model.reserve(users, items)
        self.trending.reserve(users, items)
        self.sampler.reserve(items)
        self.mixtures = grown(self.mixtures, items)

    def read(self, row: int, item: Item, before: Item, time: float, position: int) -> bool:
        """Take in an item's text and categories, and say whether they differ from `before`."""
        new_text = (item.title, item.text) != (before.title, before.text)
        if not self._reads_text or not (new_text or set(item.categories) != set(before.categories)):
            return False
        terms = self.topics.tokeniser(f"{item.title}\n{item.text}")
        words = with_title_stressed(terms, item.title, self.topics.tokeniser(item.title) if item.text else terms)
        self.model.set_terms(row, [*(f"#{name}" for name in item.categories), *words])
        if new_text and terms:
            self._set_mixtures(self.topics.add(Document(row, item.item_id, terms, time, position)))
        elif new_text:
            self._drop_topics(row)
        return True

    def unread(self, row: int) -> None:
        """Drop what came from a deleted item's text."""
        self.model.set_terms(row, [])
        self._drop_topics(row)

    def forget_items(self, rows: Rows, gone: Array) -> None:
        self.model.forget_items(gone)
        self.trending.forget_items(gone)
        self.sampler.forget(gone)
        self.topics.forget(rows.tolist())
        self.mixtures[rows] = 0

    def state(self, users: int, items: int) -> State:
        return {
            "model": self.model.state(users, items),
            "trending": self.trending.state(users, items),
            "sampler": self.sampler.state(),
            "topics": self.topics.state(),
            "mixtures": self.mixtures[:items],
        }

    def restore(self, state: State) -> None:
        self.model.restore(state["model"])
        self.trending.restore(state["trending"])
        self.mixtures = state["mixtures"]
        self.sampler.reserve(len(self.mixtures))
        self.sampler.restore(state["sampler"])
        self.topics.restore(state["topics"])

    def _drop_topics(self, row: int) -> None:
        self.topics.forget([row])
        self._set_mixtures([(row, np.zeros_like(self.mixtures[row]))])

    def _set_mixtures(self, changes: Sequence[tuple[int, Array]]) -> None:
        for row, mixture in changes:
            self.model.set_topics(row, mixture, self.mixtures[row])
            self.mixtures[row] = mixture

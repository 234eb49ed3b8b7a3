"""The library's front door. The service and `evaluate` drive this same class."""

import json
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from coawilda.config import Config
from coawilda.data.feedback import Feedback
from coawilda.data.ledger import Facts
from coawilda.data.users import place_of
from coawilda.data.values import to_id, to_seconds, to_text
from coawilda.events import Event, Interaction, Item
from coawilda.kernels.arrays import Rows, State
from coawilda.learner import Learner
from coawilda.models.base import Model, compile_model
from coawilda.models.registry import name_of
from coawilda.persistence.rebuild import retell
from coawilda.persistence.snapshot import File, digest, read_snapshot, write_snapshot
from coawilda.pipeline.listing import Lister
from coawilda.pipeline.lists import ListOptions, Ranking
from coawilda.rehearsal import ITEMS, rehearse
from coawilda.topics.awilda import Awilda
from coawilda.writer import Applied, Writer

Id = str | int

# Raise this when a release changes what is learned or how it is stored: older snapshots then rebuild from their facts.
LEARNED_FORMAT = 1
_SHAPE_LEARNING = ("model", "params", "seed", "topics", "feedback", "trending_half_life_hours")


class Stats(NamedTuple):
    items: int
    users: int
    interactions: int  # all that were ever accepted
    item_events: int
    now: float | None  # stream time


class Recommender:
    """Learns from every event at once, and reaches the same state from the same events however they are batched.

    Use it from one thread. `save` and `reconfigured` may run in another beside reads, while nothing is applied.

    >>> recommender = Recommender()
    >>> recommender.add_item("tea", title="Green tea")
    >>> recommender.add_item("pot", title="A pot for green tea")
    >>> recommender.add_interaction("ada", "tea")
    >>> recommender.recommend("ada").item_ids
    ['pot']
    """

    def __init__(
        self,
        model: str | type[Model] | None = None,
        config: Config | None = None,
        *,
        watch_text: bool = True,
        **params: Any,
    ) -> None:
        """`params` are the model's own. Without `watch_text`, text is read only if the model uses it."""
        config = config or Config()
        name = name_of(model) if isinstance(model, type) else model or config.model
        inherited = config.params if name == config.model else {}
        config = config.model_copy(update={"model": name, "params": json.loads(json.dumps(inherited | params))})
        self._watch_text = watch_text
        self._join(Facts(config), Learner(config, watch_text))

    def _join(self, facts: Facts, learner: Learner, is_shared: bool = False) -> None:
        """Tables that are shared with a recommender in use must not grow: it may be reading them in another thread."""
        self._facts, self._learner = facts, learner
        self._lister = Lister(facts, learner)
        self._writer = Writer(self._lister, spare_rows=0) if is_shared else Writer(self._lister)

    @property
    def config(self) -> Config:
        return self._facts.config

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no later call waits for one."""
        self.topics.warm_up()
        config = self.config.model_copy(update={"max_items": ITEMS, "max_age_hours": None})
        stand_in = Recommender(config=config, watch_text=self._watch_text)
        compile_model(stand_in._learner.model)
        rehearse(stand_in)

    # Writing

    def add_item(
        self,
        item_id: Id,
        title: str = "",
        text: str = "",
        *,
        categories: Sequence[str] = (),
        timestamp: object = None,
        expires_at: object = None,
        hidden: bool = False,
        metadata: object = None,
    ) -> None:
        """Add an item, or replace its description. Times are as `values.to_seconds` takes them."""
        item = Item(
            to_id(item_id),
            to_text(title),
            to_text(text),
            tuple(_ids(categories)),
            _time(timestamp),
            _time(expires_at),
            bool(hidden),
            None if metadata is None else json.dumps(metadata, allow_nan=False),
        )
        self.apply([item])

    def add_interaction(
        self, user_id: Id, item_id: Id, timestamp: object = None, *, type: str = "view", event_id: Id | None = None
    ) -> None:
        retry_key = None if event_id is None else to_id(event_id)
        self.apply([Interaction(to_id(user_id), to_id(item_id), _time(timestamp), to_id(type), retry_key)])

    def apply(self, events: Iterable[Event], received: float | None = None) -> Applied:
        """Apply events in order, which is much faster than one at a time. `received` dates those that have no time."""
        return self._writer.apply(events, received)

    def test_then_apply(self, events: Sequence[Event], places: ArrayLike, depth: int = 100) -> Rows:
        """Apply events, and return the `rank` that each interaction at `places` had just before, or 0 for none.

        A retry is not ranked.
        """
        depths, tested = np.zeros(len(events), np.int32), np.asarray(places, np.intp)
        depths[tested] = depth
        return self._writer.test_then_apply(events, depths)[tested]

    def is_duplicate(self, interaction: Interaction) -> bool:
        return interaction.event_id is not None and interaction.event_id in self._facts.event_ids

    @property
    def pending_work(self) -> Callable[[], None] | None:
        """A retraining that the next item would wait for. Calling it beforehand, in any thread, saves the wait."""
        return self.topics.pending_work

    # Lists

    def recommend(
        self,
        user_id: Id | None = None,
        n: int = 10,
        *,
        recent_items: Sequence[Id] | None = None,
        candidates: Sequence[Id] | None = None,
        **options: Unpack[ListOptions],
    ) -> Ranking:
        """The best `n` for a user, for a guest who has had `recent_items` (oldest first), or for both at once."""
        recent = () if recent_items is None else _ids(recent_items)
        given = None if candidates is None else _ids(candidates)
        return self._lister.recommend(self._learner.model, _optional_id(user_id), n, recent, given, _checked(options))

    def similar(self, item_id: Id, n: int = 10, **options: Unpack[ListOptions]) -> Ranking:
        """Raises KeyError for an unknown or deleted item."""
        row = self._facts.catalogue.find(to_id(item_id))
        if row is None:
            raise KeyError(item_id)
        return self._lister.similar(row, n, _checked(options))

    def trending(self, n: int = 10, *, user_id: Id | None = None, **options: Unpack[ListOptions]) -> Ranking:
        """What is popular lately, less what the user has had."""
        return self._lister.recommend(self._learner.trending, _optional_id(user_id), n, (), None, _checked(options))

    def rank(self, user_id: str, item_id: str, depth: int | None = 100) -> int | None:
        """An item's place, from 1, in the user's list of `depth`, or among all items. None if it is not there."""
        if (row := self._facts.catalogue.ids.rows.get(item_id)) is None:
            return None
        return self._lister.rank(self._lister.user_row(user_id), row, depth or self._facts.item_rows) or None

    # Facts

    def item(self, item_id: Id) -> Item | None:
        row = self._facts.catalogue.find(to_id(item_id))
        return None if row is None else self._facts.catalogue.description(row)

    def history(self, user_id: Id) -> list[Interaction] | None:
        """A user's latest interactions, in the order they came. None for an unknown user."""
        facts, name = self._facts, to_id(user_id)
        if (row := facts.users.ids.rows.get(name)) is None:
            return None
        item_ids, types = facts.catalogue.ids.names, facts.feedback.names
        events = facts.users.histories[row].tolist()
        return [Interaction(name, item_ids[item_row], time, types[code]) for item_row, code, time in events]

    def seen(self, user_id: Id) -> list[str]:
        """The items that a user's lists leave out."""
        row = self._facts.users.ids.rows.get(to_id(user_id))
        return [] if row is None else self._facts.catalogue.ids.names_of(self._facts.users.seen[row]["item_row"])

    def has_seen(self, user_id: str, item_id: str) -> bool:
        facts = self._facts
        user_row, item_row = facts.users.ids.rows.get(user_id), facts.catalogue.ids.rows.get(item_id)
        return user_row is not None and item_row is not None and place_of(facts.users.seen[user_row], item_row) >= 0

    def stats(self) -> Stats:
        facts = self._facts
        _, interactions, item_events, _ = facts.totals.item(0)
        now = facts.now if facts.has_time else None
        return Stats(len(facts.catalogue), len(facts.users.ids.rows), interactions, item_events, now)

    # What was learned

    @property
    def topics(self) -> Awilda:
        return self._learner.topics

    def weights(self) -> dict[str, float]:
        """The blend's signals, each with its share of influence."""
        return self._learner.model.weights()

    # Saving and rebuilding

    def save(self, file: File) -> None:
        write_snapshot(file, self._state())

    @classmethod
    def load(cls, file: File) -> Self:
        """Raises SnapshotError for a damaged file, and NewerFormatError for one from a later release."""
        state = read_snapshot(file)
        loaded = cls(config=Config.model_validate_json(state["config"]), watch_text=state["watch_text"])
        facts, learner = loaded._facts, loaded._learner
        facts.restore(state["facts"])
        if state["learned_format"] == LEARNED_FORMAT:
            learner.restore(state["learned"])
        else:
            learner = loaded._relearned(facts)
        loaded._join(facts, learner)
        return loaded

    def reconfigured(self, config: Config) -> Self:
        """A recommender with other settings, which takes over the facts: apply nothing more to this one.

        If the settings shape what is learned, it relearns from the stored histories. That is approximate, since
        histories are capped and items keep only their latest text.
        """
        facts = copy(self._facts)
        facts.config, facts.feedback = config, Feedback(config.feedback, self._facts.feedback.names)
        same = all(getattr(config, name) == getattr(self.config, name) for name in _SHAPE_LEARNING)
        successor = copy(self)
        successor._join(facts, self._learner if same else self._relearned(facts), is_shared=True)
        return successor

    def digest(self) -> str:
        """Equal for recommenders in the same state."""
        return digest(self._state())

    def _relearned(self, facts: Facts) -> Learner:
        # The pupil shares the ids, so that what it learns lands in the rows that the facts use.
        pupil = Recommender(config=facts.config, watch_text=self._watch_text)
        pupil._facts.users.ids, pupil._facts.catalogue.ids = facts.users.ids, facts.catalogue.ids
        pupil._join(pupil._facts, pupil._learner)
        pupil.apply(retell(facts))
        return pupil._learner

    def _state(self) -> State:
        facts = self._facts
        return {
            "config": self.config.model_dump_json(),
            "watch_text": self._watch_text,
            "facts": facts.state(),
            "learned_format": LEARNED_FORMAT,
            "learned": self._learner.state(len(facts.users.ids.names), len(facts.catalogue.ids.names)),
        }


def _time(value: object) -> float | None:
    return None if value is None else to_seconds(value)


def _optional_id(value: Id | None) -> str | None:
    return None if value is None else to_id(value)


def _ids(values: Sequence[Id]) -> list[str]:
    """One id on its own is a list of one, not a list of letters."""
    return [to_id(values)] if isinstance(values, str | int) else [to_id(value) for value in values]


def _checked(options: ListOptions) -> ListOptions:
    for name in options:
        if name in ("category", "exclude_category", "exclude"):
            options[name] = _ids(options[name] or ())  # type: ignore[literal-required]
        elif name not in ListOptions.__optional_keys__:
            raise TypeError(f"unknown list option: {name}")
    return options

"""The library's front door. The service and `evaluate` drive this same class."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import wraps
from threading import RLock
from typing import Any, Concatenate, NamedTuple, Self, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from coawilda.config import Config
from coawilda.data.attributes import to_attributes
from coawilda.data.catalogue import LIVE
from coawilda.data.exposure import ExposureStats, exposure_stats
from coawilda.data.facts import Facts
from coawilda.data.feedback import TypeStats
from coawilda.data.values import to_id, to_number, to_seconds
from coawilda.errors import InputError
from coawilda.events import Event, Interaction, Item, Scenario, ScenarioDeletion
from coawilda.kernels.arrays import Rows, State
from coawilda.kernels.ragged import warm_up_lists
from coawilda.learning.learner import Learner
from coawilda.learning.runtime import Runtime
from coawilda.learning.warm_up import ITEMS, warm_up_events
from coawilda.learning.writer import Applied as Applied
from coawilda.learning.writer import Writer
from coawilda.models.base import Model
from coawilda.models.registry import name_of, require_named
from coawilda.pauses import Pauses
from coawilda.persistence.migrations import restored_facts
from coawilda.persistence.rebuild import relearned
from coawilda.persistence.reweighing import with_config
from coawilda.persistence.snapshot import File, digest, read_snapshot, write_snapshot
from coawilda.pipeline.lists import ID_LISTS, ListOptions, Ranking
from coawilda.ranking.blend import Blend
from coawilda.scenarios.report import Report
from coawilda.serving.browsing import page_of_items, page_of_users
from coawilda.serving.lister import Lister, Plan
from coawilda.serving.requests import request_for
from coawilda.serving.stored_options import MAX_SCENARIOS, to_scenario
from coawilda.topics.awilda import Awilda

Id = str | int

# Raise this when a release changes what is learned or how it is stored: older snapshots then rebuild from their facts.
LEARNED_FORMAT = 2
_SHAPE_LEARNING = ("model", "params", "seed", "topics", "feedback", "rating_scale", "trending_half_life_hours")


class Stats(NamedTuple):
    items: int
    users: int
    interactions: int  # all that were ever accepted; a row with `item_ids` is one
    item_events: int
    now: float | None  # stream time
    impressions: int  # shown items
    unknown_item_events: int  # interactions with an id that had not been posted, once there was a catalogue


class Exposure(NamedTuple):
    item_id: str
    times_shown: int  # since the user last clicked it; old showings fade from the count
    last_shown: float


def _exclusive[**Arguments, Result](
    function: Callable[Concatenate[Recommender, Arguments], Result],
) -> Callable[Concatenate[Recommender, Arguments], Result]:
    """Even a read uses scratch space, so threads take turns."""

    @wraps(function)
    def call(self: Recommender, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with self._turn:
            self._require_current()
            return function(self, *arguments, **named)

    return call


class Recommender:
    """Learns from every event at once, and reaches the same state from the same events however they are batched.

    Threads may share it, and take turns. `save` and `reconfigured` hold up writes, but not reads.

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
        self._turn, self._writing = RLock(), RLock()
        self._writes, self._shared_writes = 0, [0]  # `reconfigured` leaves two recommenders with one such list
        self._join(Facts(config), Learner(config, watch_text))

    def _join(self, facts: Facts, learner: Learner, is_shared: bool = False) -> None:
        self._facts, self._learner, self._runtime = facts, learner, Runtime(facts, learner, is_shared)
        self._lister, self._writer = Lister(self._runtime), Writer(self._runtime)

    def _require_current(self) -> None:
        """The tables of one that was left behind are too short for the facts, and kernels check no bounds."""
        if self._writes != self._shared_writes[0]:
            raise RuntimeError("events have been applied to another recommender that shares these facts: use that one")

    def _begin_write(self) -> None:
        self._require_current()
        self._writes = self._shared_writes[0] = self._writes + 1

    @property
    def config(self) -> Config:
        return self._facts.config

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no later call waits for one."""
        self.topics.warm_up()
        config = self.config.model_copy(update={"max_items": ITEMS, "max_age_hours": None})
        stand_in = Recommender(config=config, watch_text=self._watch_text)
        stand_in.apply(warm_up_events())
        stand_in.is_duplicate(Interaction("b", "17", 0.0, event_id="new"))
        for user_id in ("b", None):
            stand_in.recommend(user_id, 2, explain=True, diversity=0.5)
        stand_in.recommend("b", 1, include_seen=True, category="all", boost=[{"filter": {}, "factor": 2}])
        stand_in.recommend("b", 1, boost=[{"filter": {"categories": "all"}, "factor": 2}])
        stand_in.recommend("b", 1, filter={"age_hours": {"$gt": 0, "$in": [1, 2]}})
        stand_in.similar("17", explain=True)
        stand_in.trending(1)
        stand_in.trending(ITEMS, explain=True)
        stand_in.test_then_apply([Interaction("b", "10")], [0])
        stand_in.digest()
        warm_up_lists()
        # The first lists after loading scan every item, and have numba work out the types of the tables.
        self.trending(1)
        if self._runtime.is_compiled:
            self.recommend(n=1)

    def pausing(self, pause: Callable[[], None], seconds: float) -> Pauses:
        """A context in which this recommender's long lists and evictions call `pause`, about every `seconds`.

        Other threads may read while `pause` runs, but must not write. To give up a read, raise from it.
        """

        def give_up_turn() -> None:
            writes = self._shared_writes[0]
            self._turn.release()
            try:
                pause()
            finally:
                self._turn.acquire()
            if writes != self._shared_writes[0]:  # its rows may be stale, and kernels check no bounds
                raise RuntimeError("events were applied while a read was paused")

        return Pauses(give_up_turn, seconds)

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
        attributes: Mapping[str, object] | None = None,
    ) -> None:
        """Add an item, or replace its description. Times are as `data.values.to_seconds` takes them."""
        item = Item(
            to_id(item_id),
            title,
            text,
            tuple(_ids(categories)),
            _time(timestamp),
            _time(expires_at),
            bool(hidden),
            None if metadata is None else json.dumps(metadata, allow_nan=False),
            to_attributes(attributes),
        )
        self.apply([item])

    def add_interaction(
        self,
        user_id: Id,
        item_id: Id | None = None,
        timestamp: object = None,
        *,
        type: str = "view",
        event_id: Id | None = None,
        recommendation_id: str | None = None,
        item_ids: Sequence[Id] = (),
        rating: float | None = None,
        value: float | None = None,
        context: Mapping[str, str] | None = None,
    ) -> None:
        """An impression may give a whole list as `item_ids`, in the order shown, in place of `item_id`."""
        lowest, highest = self.config.rating_scale
        if rating is not None and not lowest <= to_number(rating, "rating") <= highest:
            raise InputError(f"the rating {rating} is outside the rating_scale, {lowest:g} to {highest:g}")
        interaction = Interaction(
            to_id(user_id),
            "" if item_id is None and item_ids else to_id(item_id),
            _time(timestamp),
            to_id(type),
            _optional_id(event_id),
            _optional_id(recommendation_id),
            tuple(_ids(item_ids)) if item_ids else (),
            rating,
            None if value is None else to_number(value, "value"),
            context,  # type: ignore[arg-type]
        )
        self.apply([interaction])

    def apply(self, events: Iterable[Event], received: float | None = None) -> Applied:
        """Apply events in order, which is much faster than one at a time.

        `received` is the time of their receipt. It dates those that have no time, and no interaction counts as later.
        """
        with self._writing, self._turn:
            self._begin_write()
            return self._writer.apply(events, None if received is None else to_number(received, "received"))

    def test_then_apply(self, events: Sequence[Event], places: ArrayLike, depth: int = 100) -> Rows:
        """Apply events, and return the `rank` that each interaction at `places` had just before, or 0 for none.

        A retry is not ranked.
        """
        depths, tested = np.zeros(len(events), np.int32), np.asarray(places, np.intp)
        depths[tested] = max(depth, 1)
        with self._writing, self._turn:
            self._begin_write()
            return self._writer.test_then_apply(events, depths)[tested]

    @_exclusive
    def is_duplicate(self, interaction: Interaction) -> bool:
        """Whether it would be dropped: as a retry, or as dated before its user's erasure."""
        return self._writer.is_duplicate(interaction)

    @property
    def pending_work(self) -> Callable[[], None] | None:
        """A retraining that the next item would wait for. Calling it beforehand, in any thread, saves the wait."""
        return self.topics.pending_work

    @_exclusive
    def may_evict_items(self, new_ids: int, is_posting: bool = True) -> bool:
        """Whether so many new item ids could set off an eviction, which takes long enough to be worth `pausing`.

        Ids that are only named, as by interactions, have a cap apart from those that are posted.
        """
        return self._writer.items.may_evict(new_ids, is_posting)

    # Lists

    @_exclusive
    def recommend(
        self,
        user_id: Id | None = None,
        n: int | None = None,
        *,
        recent_items: Sequence[Id] | None = None,
        candidates: Sequence[Id] | None = None,
        **options: Unpack[ListOptions],
    ) -> Ranking:
        """The best `n` for a user, for a guest who has had `recent_items` (oldest first), or for both at once.

        By default `n` is 10, or with `candidates`, all of them.
        """
        return self._lister.make(self._plan(user_id, n, recent_items, candidates, **options))

    @_exclusive
    def recommend_each(self, requests: Iterable[Mapping[str, Any]]) -> list[Ranking | Exception]:
        """For each mapping of `recommend`'s arguments, its list, or the error that `recommend` would have raised.

        A few dozen together are made faster than one by one.
        """
        return self._lister.make_each(lambda request: self._plan(**request), requests)

    def _plan(
        self,
        user_id: Id | None = None,
        n: int | None = None,
        recent_items: Sequence[Id] | None = None,
        candidates: Sequence[Id] | None = None,
        **options: Unpack[ListOptions],
    ) -> Plan:
        recent = () if recent_items is None else _ids(recent_items)
        given = None if candidates is None else _ids(candidates)
        return self._lister.recommend(_optional_id(user_id), n, recent, given, _checked(options))

    @_exclusive
    def similar(
        self, item_id: Id, n: int | None = None, *, user_id: Id | None = None, **options: Unpack[ListOptions]
    ) -> Ranking:
        """What to read or buy next. Raises KeyError for an unknown or deleted item."""
        row = self._facts.catalogue.find(to_id(item_id))
        if row is None:
            raise KeyError(item_id)
        return self._lister.make(self._lister.similar(row, _optional_id(user_id), n, _checked(options)))

    @_exclusive
    def trending(self, n: int | None = None, *, user_id: Id | None = None, **options: Unpack[ListOptions]) -> Ranking:
        """What is popular lately, less what the user has had."""
        return self._lister.make(self._lister.trending(_optional_id(user_id), n, _checked(options)))

    @_exclusive
    def rank(self, user_id: Id, item_id: Id, depth: int | None = 100) -> int | None:
        """An item's place, from 1, in the user's list of `depth`, or among all items. None if it is not there."""
        if (row := self._facts.catalogue.ids.rows.get(to_id(item_id))) is None:
            return None
        request = request_for(self._runtime, to_id(user_id), depth or self._facts.item_rows, {})
        places = np.flatnonzero(self._runtime.top(request).rows == row)
        return places.item(0) + 1 if len(places) else None

    # Scenarios

    def set_scenario(
        self, name: str, options: Mapping[str, Any] | None = None, variants: Mapping[str, Any] | None = None
    ) -> None:
        """Store list options under a name. Each of `variants` has a `share`, and may add `options` of its own."""
        self.apply([self.check_scenario(name, options, variants)])

    def delete_scenario(self, name: str) -> None:
        self.apply([ScenarioDeletion(name)])

    @_exclusive
    def check_scenario(
        self, name: str, options: Mapping[str, Any] | None = None, variants: Mapping[str, Any] | None = None
    ) -> Scenario:
        """The event that `set_scenario` would apply. Raises InputError if it could not be used."""
        scenario = to_scenario(name, options, variants, self._facts.index.table)
        if len(self._facts.scenarios) >= MAX_SCENARIOS and self.scenario(name) is None:
            raise InputError(f"there can be at most {MAX_SCENARIOS:,} scenarios; delete one first")
        return scenario

    @_exclusive
    def scenario(self, name: str) -> Scenario | None:
        return self._facts.scenarios.definition(name)

    @_exclusive
    def scenarios(self) -> list[Scenario]:
        """In the order of their names."""
        return self._facts.scenarios.definitions()

    @_exclusive
    def scenario_options(self, name: str, user_id: Id | None = None) -> dict[str, Any]:
        """A scenario's options, with those of this user's variant. Empty for an unknown scenario."""
        choice = self._facts.scenarios.choose(name, _optional_id(user_id))
        return {} if choice is None else choice.options

    @_exclusive
    def scenario_report(self, name: str) -> Report | None:
        """The results of its A/B test. None for an unknown scenario."""
        return self._facts.scenarios.report(name)

    # Facts

    @_exclusive
    def item(self, item_id: Id) -> Item | None:
        row = self._facts.catalogue.find(to_id(item_id))
        return None if row is None else self._facts.catalogue.description(row)

    @_exclusive
    def items(
        self, n: int = 100, cursor: str | None = None, filter: Mapping[str, Any] | None = None
    ) -> tuple[list[Item], str | None]:
        """A page of the catalogue, hidden items too, and the cursor of the next, which is None after the last."""
        return page_of_items(self._facts, n, cursor, filter)

    @_exclusive
    def users(self, n: int = 100, cursor: str | None = None) -> tuple[list[str], str | None]:
        """A page of user ids, and the cursor of the next, which is None after the last."""
        return page_of_users(self._facts, n, cursor)

    @_exclusive
    def history(self, user_id: Id) -> list[Interaction] | None:
        """A user's latest interactions but impressions, in order of time. None for an unknown user."""
        facts, name = self._facts, to_id(user_id)
        if (row := facts.users.ids.rows.get(name)) is None:
            return None
        item_ids, kinds = facts.catalogue.ids.names, facts.feedback.kinds
        return [
            Interaction(name, item_ids[item_row], time, kinds[code].type, rating=kinds[code].rating)
            for item_row, code, _, time in facts.users.histories[row].tolist()
        ]

    @_exclusive
    def exposure(self, user_id: Id) -> list[Exposure]:
        """What a user was shown, latest last."""
        row, item_ids = self._facts.users.ids.rows.get(to_id(user_id)), self._facts.catalogue.ids.names
        shown = [] if row is None else self._facts.users.shown[row].tolist()
        return [Exposure(item_ids[item_row], count, float(time)) for item_row, time, count, _, _ in shown]

    @_exclusive
    def seen(self, user_id: Id) -> list[str]:
        """The items that a user's lists leave out."""
        row = self._facts.users.ids.rows.get(to_id(user_id))
        return [] if row is None else self._facts.catalogue.ids.names_of(self._facts.users.seen[row]["item_row"])

    @_exclusive
    def has_seen(self, user_id: Id, item_id: Id) -> bool:
        facts = self._facts
        user_row, item_row = facts.users.ids.rows.get(to_id(user_id)), facts.catalogue.ids.rows.get(to_id(item_id))
        return user_row is not None and item_row is not None and item_row in facts.users.seen[user_row]["item_row"]

    def weight_of(self, interaction: Interaction) -> float:
        """What its type and rating weigh. Above 0 is liking."""
        return self._facts.feedback.weight_of(interaction.type, interaction.rating)

    @_exclusive
    def feedback_types(self) -> dict[str, TypeStats]:
        """Each type of interaction that was met."""
        return self._facts.feedback.stats()

    @_exclusive
    def stats(self) -> Stats:
        facts = self._facts
        _, interactions, item_events, _, impressions, unknown, has_catalogue = facts.totals.item(0)
        items, now = facts.catalogue.size(has_catalogue), facts.now if facts.has_time else None
        return Stats(items, len(facts.users.ids.rows), interactions, item_events, now, impressions, unknown)

    @_exclusive
    def exposure_stats(self) -> ExposureStats:
        facts, model = self._facts, self._learner.model
        closure = model.loop_closure() if isinstance(model, Blend) and self._learner.sampler.serial else None
        rows = facts.item_rows if facts.totals["impressions"][0] else 0
        table = facts.catalogue.table[:rows]
        is_listable = (table["status"] == LIVE) & (table["expires"] > facts.now)
        is_listable &= table["is_posted"] | (not facts.has_catalogue)
        return exposure_stats(facts.item_exposure[:rows], table["born"], is_listable, facts.now, closure)

    # What was learned

    @property
    def topics(self) -> Awilda:
        return self._learner.topics

    def weights(self) -> dict[str, float]:
        """The blend's signals, each with its share of influence. Empty until there is something to learn them from."""
        return self._learner.model.weights() if isinstance(self._learner.model, Blend) else {}

    # Saving and rebuilding

    def save(self, file: File) -> None:
        with self._writing:
            write_snapshot(file, self._state())

    @classmethod
    def load(cls, file: File) -> Self:
        """Raises SnapshotError for a damaged file, and NewerFormatError for one from a later release."""
        state = read_snapshot(file)
        config = Config.model_validate_json(state["config"])
        require_named(config)
        loaded = cls(config=config, watch_text=state["watch_text"])
        facts, learner = restored_facts(loaded.config, state["format"], state["facts"]), loaded._learner
        if state["learned_format"] == LEARNED_FORMAT:
            learner.restore(state["learned"])
        else:
            learner = relearned(facts, loaded._watch_text)
        loaded._join(facts, learner)
        return loaded

    def reconfigured(self, config: Config) -> Self:
        """A recommender with other settings, which takes over the facts: apply events to only one of the two.

        If the settings shape what is learned, it relearns from the stored histories. That is approximate, since
        histories are capped and items keep only their latest text.
        """
        with self._writing:
            self._require_current()
            facts = with_config(self._facts, config)
            is_same = all(getattr(config, name) == getattr(self.config, name) for name in _SHAPE_LEARNING)
            learner, successor = self._learner if is_same else relearned(facts, self._watch_text), copy(self)
            with self._turn:
                successor._join(facts, learner, is_shared=True)
            return successor

    def digest(self) -> str:
        """Equal for recommenders in the same state."""
        with self._writing:
            return digest(self._state())

    def _state(self) -> State:
        self._require_current()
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


def _checked(given: ListOptions) -> ListOptions:
    """An option that is None is not given."""
    options: Any = {}
    for name, value in given.items():
        if name not in ListOptions.__optional_keys__:
            raise TypeError(f"unknown list option: {name}")
        if value is not None:
            options[name] = _ids(value or ()) if name in ID_LISTS else value  # type: ignore[arg-type]
    return cast(ListOptions, options)

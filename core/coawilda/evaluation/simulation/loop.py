"""The closed loop: a policy chooses each list, and learns only from what visitors do with it."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coawilda.datasets.stream import BATCH_SIZE, StreamEvent
from coawilda.errors import InputError
from coawilda.evaluation.feedback import item_ids_of, weigher
from coawilda.evaluation.inputs import ModelChoices, OnProgress, to_configs, to_stream
from coawilda.evaluation.scores import Scores, numbered
from coawilda.evaluation.simulation.log_site import LogSite, demand_of
from coawilda.evaluation.simulation.news_site import NewsSite
from coawilda.evaluation.simulation.policies import SIMPLE_POLICIES, ModelPolicy, Policy
from coawilda.evaluation.simulation.site import Site, Visit
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.events import IMPRESSION, Interaction, Item

VISITS, SLOTS = 20_000, 5
MOST_VISITS, MOST_SLOTS = 10_000_000, 100
_VISITS_PER_REPORT = 200


class _Rules(NamedTuple):
    visits: int
    slots: int
    impressions: bool


def simulate(
    source: object = None,
    models: ModelChoices = None,
    *,
    items: object = None,
    settings: Mapping[str, Any] | None = None,
    visits: int = VISITS,
    slots: int = SLOTS,
    impressions: bool = True,
    on_progress: OnProgress | None = None,
) -> list[Scores]:
    """Runs each model, and then each simple policy, on a generated news site or on one built from `source`.

    Without `impressions`, policies hear only of clicks. The other arguments are as for `evaluate`. The first model's
    seed and feedback weights also shape the site.
    """
    if not (1 <= visits <= MOST_VISITS and 1 <= slots <= MOST_SLOTS):
        raise InputError(f"visits must lie between 1 and {MOST_VISITS:,}, and slots between 1 and {MOST_SLOTS}")
    configs = to_configs(models, settings)
    first = next(iter(configs.values()))
    new_site: Callable[[], Site] = partial(NewsSite, first.seed, visits=visits)
    if source is not None:
        demand = demand_of(to_stream(source, items).with_rating_scale(first.rating_scale), weigher(first), visits)
        new_site, visits = partial(LogSite, demand, first.seed), len(demand.visits)

    policies: list[tuple[str, Callable[[], Policy]]] = [
        *((label, partial(ModelPolicy, config)) for label, config in configs.items()),
        *((label, partial(policy, first)) for label, policy in SIMPLE_POLICIES.items()),
    ]
    rules = _Rules(visits, slots, impressions)
    return [_Run(label, new_site(), new_policy(), rules).play(on_progress) for label, new_policy in policies]


class _Run:
    """One policy on one site."""

    def __init__(self, label: str, site: Site, policy: Policy, rules: _Rules) -> None:
        self._label, self._site, self._policy, self._rules = label, site, policy, rules
        self._unlearned: list[StreamEvent] = []
        self._stopwatch = Stopwatch()
        self._user_ids: list[str] = []
        self._clicks: list[int] = []
        self._showings: Counter[str] = Counter()
        self._catalogue: set[str] = set()
        self._new_items: set[str] = set()

    def play(self, on_progress: OnProgress | None) -> Scores:
        for event in self._site.script():
            if isinstance(event, Visit):
                self._serve(event)
                if on_progress and len(self._clicks) % _VISITS_PER_REPORT == 0:
                    on_progress(self._label, len(self._clicks) / self._rules.visits)
                if len(self._clicks) == self._rules.visits:
                    break
            else:
                self._note(event)
        return self._scores()

    def _note(self, event: StreamEvent) -> None:
        if isinstance(event, Item) and self._clicks and event.item_id not in self._catalogue:
            self._new_items.add(event.item_id)
        self._catalogue.update(item_ids_of(event))
        self._unlearned.append(event)
        if len(self._unlearned) >= BATCH_SIZE:
            self._learn()

    def _learn(self) -> None:
        with self._stopwatch:
            self._policy.learn(self._unlearned)
        self._unlearned = []

    def _serve(self, visit: Visit) -> None:
        self._learn()
        with self._stopwatch:
            shown = self._policy.choose(visit, self._rules.slots)
        clicked = self._site.clicks(visit.user_id, shown)
        list_id = f"list-{len(self._clicks)}" if self._rules.impressions else None
        event = partial(Interaction, visit.user_id, timestamp=visit.time, recommendation_id=list_id)
        if shown and self._rules.impressions:
            self._unlearned.append(event(type=IMPRESSION, item_ids=tuple(shown)))
        self._unlearned += [event(item_id, type="click") for item_id in clicked]
        self._user_ids.append(visit.user_id)
        self._clicks.append(len(clicked))
        self._showings.update(shown)

    def _scores(self) -> Scores:
        showings, new_items = self._showings, self._new_items
        facts = {
            "coverage": len(showings) / max(len(self._catalogue), 1),
            "top_ten_share": sum(count for _, count in showings.most_common(10)) / max(showings.total(), 1),
            "new_items_shown": len(new_items & showings.keys()) / len(new_items) if new_items else None,
            "cpu_seconds": self._stopwatch.seconds,
        }
        clicks = {"clicks_per_visit": np.array(self._clicks, np.float64)}
        return Scores(self._label, numbered(self._user_ids), clicks, self._rules.slots, facts)

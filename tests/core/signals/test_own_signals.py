"""A signal of one's own takes one class, in plain Python."""

from typing import ClassVar

import numpy as np

from coawilda import Interaction, Item, Recommender
from coawilda.models.registry import name_of
from coawilda.signals.base import Signal
from coawilda.signals.covisits import Covisits
from tests.support.events import START
from tests.support.library import did, reloaded, shop, top


class Inherited(Covisits):
    pass


class Shunning(Covisits):
    def features(self, query, candidates, out):
        count = super().features(query, candidates, out)
        out[:count, : len(candidates)] *= -1
        return count


class NextRow(Signal):
    """Guesses the item that was posted after the user's latest, and counts what it hears."""

    priors: ClassVar = {"is next": 0.0}
    saved = ("steps", "impressions")
    steps = impressions = 0

    def learn(self, steps):
        self.steps += len(steps)

    def observe(self, outcomes):
        self.impressions += int((outcomes["expected"] > 0).sum())

    def retrieve(self, query, selection, width):
        return (query.history[:1] + 1) % np.int32(query.item_rows)

    def features(self, query, candidates, out):
        out[0, : len(candidates)] = np.isin(candidates, query.history[:1] + 1)
        return 1


def test_a_subclass_of_a_built_in_signal_works_as_it_does_and_can_change_it():
    def ranked(signal):
        return top(shop(*did("ann", "view", "pan1", "pan2"), params={"signals": [signal]}), "ann", 18)

    assert ranked(name_of(Inherited)) == ranked("covisits")
    assert ranked("covisits")[0].startswith("pan")
    assert ranked(name_of(Shunning)) != ranked("covisits")


def test_a_plain_signal_retrieves_is_weighed_and_is_saved():
    recommender = Recommender(signals=["recency", name_of(NextRow)])
    recommender.apply(Item(str(row), timestamp=START) for row in range(3000))
    recommender.apply(Interaction(f"u{n // 2}", str(n // 2 * 7 + n % 2), START + n) for n in range(600))
    recommender.apply([Interaction("ann", type="impression", item_ids=("1", "2")), Interaction("ann", "2500")])
    recommender = reloaded(recommender)
    assert top(recommender, "ann", 1) == ["2501"]
    assert recommender.weights()[name_of(NextRow)] > 0.2
    signal = recommender._learner.model.signals[name_of(NextRow)]
    assert (signal.steps, signal.impressions) == (601, 2)

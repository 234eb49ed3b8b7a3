"""What the manual offers to a model of one's own holds alone, and as a signal in the blend."""

import numpy as np
import pytest

from coawilda import Interaction, Item, Model, Recommender
from coawilda.models.base import Params
from coawilda.models.registry import name_of

ITEMS = 3000  # too many to be scored whole


class PickParams(Params):
    row: int = 1234
    proposes: bool = True


class Pick(Model):
    """Wants one item that nothing else would find, and takes it to be like every other."""

    Params = PickParams

    def learn(self, steps):
        pass

    def score(self, query, candidates):
        return (candidates == self._params.row).astype(np.float32)

    def can_score(self, query):
        return True

    def propose(self, query, width):
        return np.array([self._params.row], np.int32) if self._params.proposes else None

    def likeness(self, query, candidates):
        return {"pick": self.score(query, candidates)}


def with_pick(is_blended, **params):
    name = name_of(Pick)
    blended = {"signals": ["recency", name], "signal_params": {name: params}}
    recommender = Recommender(**blended) if is_blended else Recommender(Pick, **params)
    recommender.apply([Item(str(row), timestamp=row) for row in range(ITEMS)])
    recommender.apply([Interaction("ann", "0", ITEMS)])
    return recommender


@pytest.mark.parametrize("is_blended", [False, True])
def test_its_parameters_proposals_and_likeness_count(is_blended):
    recommender = with_pick(is_blended, row=1501)
    assert recommender.recommend("ann", 1, explore=0).item_ids == ["1501"]
    assert recommender.similar("7", 1).item_ids == ["1501"]


def test_in_the_blend_an_item_that_nothing_proposes_is_not_found():
    assert "1234" not in with_pick(True, proposes=False).recommend("ann", explore=0).item_ids


@pytest.mark.parametrize("is_blended", [False, True])
def test_proposing_a_row_that_no_item_has_is_an_error(is_blended):
    with pytest.raises(IndexError, match="proposed"):
        with_pick(is_blended, row=10**6).recommend("ann")

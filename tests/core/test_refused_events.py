import math
import time

import pytest

from coawilda import Interaction, Recommender
from coawilda.errors import InputError


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "impression", "item_ids": ("tea", None)},
        {"type": "impression", "item_ids": "tea"},
        {"item_id": ["tea"]},
        {"item_id": "tea", "type": {}},
        {"item_id": "tea", "value": math.nan},
    ],
)
@pytest.mark.parametrize("user_id", ["known", "new"])
def test_a_refused_interaction_changes_nothing(fields, user_id):
    recommender = Recommender()
    recommender.add_interaction("known", "tea")
    before = recommender.digest()
    with pytest.raises(InputError):
        recommender.apply([Interaction(user_id, event_id="e", **fields)])
    assert recommender.digest() == before


def test_a_retry_with_integer_ids_is_recognised():
    recommender, event = Recommender(), Interaction(1, 2, 1_700_000_000, event_id=3)
    assert not recommender.is_duplicate(event)
    recommender.apply([event])
    assert recommender.is_duplicate(event)


def test_an_undated_item_is_not_held_back_by_anothers_date():
    recommender = Recommender()
    recommender.add_item("embargoed", timestamp=time.time() + 86400)
    recommender.add_item("undated")
    assert "undated" in recommender.recommend("ann").item_ids

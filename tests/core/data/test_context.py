"""What a request says of its visitor: where they are, and what they have just looked at."""

import random

import pytest

from coawilda import Interaction
from tests.support.library import NOW, did, kinds, shop, top


def test_context_steers_a_new_visitor_s_first_list():
    chance, recommender = random.Random(0), shop()
    for visit in range(1500):
        country, kind = chance.choice([("FR", "pan"), ("NO", "tent")])
        context = {"country": country, "device": chance.choice(["phone", "desk"])}
        recommender.apply(
            [Interaction(f"v{visit}", f"{kind}{chance.randrange(10)}", NOW + 30 * visit, context=context)]
        )
    assert kinds(top(recommender, "new", 5, context={"device": "phone", "country": "FR"})) == {"pan"}
    assert kinds(top(recommender, None, 5, context={"country": "NO"})) == {"tent"}
    assert len(top(recommender, None, 5, context={"country": "unheard of"})) == 5


@pytest.mark.parametrize("user_id", ["guest", "tent fan 3"])
def test_recent_items_give_the_list_that_posting_them_would(user_id):
    """Posting also adds to the items' counts, so scores differ a little."""
    recent, recommender = ["pan4", "pan1", "pan7"], shop()
    as_given = recommender.recommend(user_id, 20, recent_items=recent, explore=0)
    recommender.apply(did(user_id, "view", *recent, at=recommender.stats().now))
    as_posted = recommender.recommend(user_id, 20, explore=0)
    assert set(as_given.item_ids) == set(as_posted.item_ids)
    assert len(set(as_given.item_ids[:5]) & set(as_posted.item_ids[:5])) >= 4

import random

import pytest

from coawilda import Config, Interaction, Item, Recommender
from tests.support.events import START


@pytest.mark.parametrize("seed", range(3))
def test_a_short_list_gives_what_a_scan_would_through_evictions_and_a_clock_that_goes_back(seed):
    chance, recommender = random.Random(seed), Recommender("random", Config(max_items=2500))
    catalogue = [f"i{number}" for number in range(4000)]
    for day in (0, 1, 400, 2, 2, 3):
        recommender.apply(
            Interaction(f"u{chance.randrange(50)}", chance.choice(catalogue), START + day * 86400 + number // 500)
            for number in range(2500)
        )
        for user, count in ((None, 10), ("u1", 100)):
            seen = recommender.seen(user) if user else []
            scanned = recommender.trending(5000, exclude=seen)
            listed = recommender.trending(count, user_id=user)
            assert (listed.item_ids, listed.scores) == (scanned.item_ids[:count], scanned.scores[:count])


def test_a_reason_is_the_lead_in_faded_users_over_the_average_item():
    recommender = Recommender()
    recommender.apply(Item(name, timestamp=START) for name in ("cold", "warm", "hot"))
    recommender.apply(Interaction(f"u{number}", "hot" if number else "warm", START) for number in range(6))
    lifts = [reason.signals["trending"] for reason in recommender.trending(explain=True).reasons]
    assert lifts == pytest.approx([5 - 2, 1 - 2, 0 - 2], abs=0.01)

"""A seeded mix of all that the library can be asked to do, for running under other settings of numba.

python -m tests.support.operations EVENTS
"""

import random
import sys

from coawilda import Config, Interaction, Item, Recommender
from tests.support.events import START, unruly_events
from tests.support.library import CRAMPED, reloaded


def read_at_random(recommender, chance):
    """Returns how many items were listed."""
    user_id, item_ids = f"u{chance.randrange(35)}", [f"i{chance.randrange(60)}" for _ in range(5)]
    choices = {
        "explain": True,
        "include_seen": True,
        "only_seen": chance.random() < 0.3,
        "seen_types": ["purchase", "listen"],
        "diversity": 0.5,
        "category": "p",
        "exclude": item_ids[:2],
        "context": {"device": "phone"},
        "ranker": chance.choice(["trending", "newest"]),
        "explore": 0,
    }
    options, n = dict(chance.sample(list(choices.items()), 3)), chance.choice([1, 10, 10, 700])
    first = recommender.recommend(user_id, n, recent_items=item_ids[: chance.randrange(3)], **options)
    lists = [first, recommender.recommend(user_id, n, cursor=first.cursor, **options)]
    lists.append(recommender.recommend(user_id, candidates=item_ids, **options))
    if recommender.item(item_ids[0]):
        lists.append(recommender.similar(item_ids[0], n, user_id=chance.choice([None, user_id]), **options))
    recommender.rank(user_id, item_ids[0], chance.choice([None, 5]))
    recommender.exposure_stats()
    return sum(len(ranking.item_ids) for ranking in lists)


def run(config, events, chance):
    recommender, listed = Recommender(config=config), 0
    while events:
        size = chance.choice([1, 7, 40, 300])
        batch, events = events[:size], events[size:]
        if chance.random() < 0.3:
            places = [place for place, event in enumerate(batch) if isinstance(event, Interaction)]
            recommender.test_then_apply(batch, places[::9])
        else:
            recommender.apply(batch, chance.choice([None, START + 1e6]))
        listed += read_at_random(recommender, chance)
        if chance.random() < 0.1:
            recommender = reloaded(recommender)
    other = config.model_copy(update={"feedback": {"view": 0, "listen": -1}, "max_seen": 3})
    return listed + read_at_random(recommender.reconfigured(other), chance)


def main(count):
    chance = random.Random(count)
    archive = [Item(f"old{number}", "An old story", timestamp=START - number) for number in range(count // 3)]
    whole_page = Interaction("u1", "", START, "impression", item_ids=tuple(item.item_id for item in archive))
    print(run(Config(), [*archive, whole_page, *unruly_events(count, 1)], chance))
    print(run(CRAMPED, unruly_events(count, 2), chance))


if __name__ == "__main__":
    main(int(sys.argv[1]))

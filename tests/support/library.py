"""Recommenders for tests of the library, and a small shop whose right lists are plain to see."""

import io
import random

from coawilda import Config, Interaction, Item, Recommender
from tests.support.events import START

HOUR, DAY = 3600.0, 86400.0
CRAMPED = Config(max_users=16, max_items=48, max_history=5, max_seen=8, max_exposure=6, max_event_ids=3)
NOW = START + 9 * HOUR  # just after the shop's last event
_WARES = {
    "pan": ("cooking", "Iron Copper Steel Enamel Stone Clay Tin Glass Deep Flat"),
    "tent": ("camping", "Dome Ridge Tunnel Bell Pop Cabin Bivvy Roof Beach Snow"),
}


def fed(events, config=None, received=None):
    recommender = Recommender(config=config)
    recommender.apply(events, received)
    return recommender


def saved(recommender):
    file = io.BytesIO()
    recommender.save(file)
    return file.getvalue()


def reloaded(recommender):
    return Recommender.load(io.BytesIO(saved(recommender)))


def shop_events():
    """Ten pans and ten tents. Each has twelve fans, such as `pan fan 0`, who view three of that kind."""
    chance = random.Random(0)
    events = [
        Item(f"{kind}{number}", f"{models.split()[number]} {use} {kind}", categories=(kind,), timestamp=START - DAY)
        for number in range(10)
        for kind, (use, models) in _WARES.items()
    ]
    for fan in range(12):
        for visit, number in enumerate(chance.sample(range(10), 3)):
            time = START + 2400 * fan + 120 * visit
            events += [Interaction(f"{kind} fan {fan}", f"{kind}{number}", time) for kind in _WARES]
    return events


def shop(*events, **settings):
    return fed([*shop_events(), *events], Config(**settings))


def did(user_id, kind, *item_ids, at=NOW, **fields):
    """One event for each item, a second apart."""
    return [Interaction(user_id, item_id, at + place, kind, **fields) for place, item_id in enumerate(item_ids)]


def top(recommender, user_id=None, n=3, **options):
    return recommender.recommend(user_id, n, explore=0, **options).item_ids


def kinds(item_ids):
    return {item_id.rstrip("0123456789") for item_id in item_ids}

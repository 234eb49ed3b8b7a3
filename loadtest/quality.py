"""What the default model's lists are worth on real streams, and what each of its parts adds."""

import random
from itertools import islice

import numpy as np
from msgspec.structs import replace

from coawilda import Config, Interaction, Item, Recommender
from coawilda.datasets.reader import read_stream
from coawilda.datasets.stream import Stream
from coawilda.evaluation import Protocol, evaluate
from coawilda.signals.registry import SIGNALS
from loadtest import shop

STREAMS = {"ml-100k": 2, "deskdrop": 1, "beer": 1, "online-retail": 8}  # the ablation scores one event in this many
TODAY = 1_800_000_000


def gains(result):
    return np.where(result.ranks > 0, 1 / np.log2(np.maximum(result.ranks, 1) + 1), 0)


def ablation(options):
    models = {
        "all": Config(),
        **{f"no {name}": Config(params={"signals": [kept for kept in SIGNALS if kept != name]}) for name in SIGNALS},
        "no drift adaptation": Config(topics={"adaptive": False}),
    }
    for name, every in STREAMS.items():
        stream, protocol = read_stream(options.data / name), Protocol(every=every)
        wordless = Stream.from_events(
            Item(e.item_id, timestamp=e.timestamp) if isinstance(e, Item) else e for e in stream
        )
        whole, *parts = evaluate(stream, models, protocol=protocol)
        parts += evaluate(wordless, {"no item text at all": Config()}, protocol=protocol)
        print(f"{name}: {gains(whole).mean():.4f}")
        for part in parts:
            change = gains(part) - gains(whole)
            print(f"  {part.model:24}{change.mean():+.4f} ± {1.96 * change.std() / len(change) ** 0.5:.4f}", flush=True)


def bad_dates(options):
    events, chance = list(read_stream(options.data / "deskdrop")), random.Random(0)
    items = [event for event in events if isinstance(event, Item)]
    log = [event for event in events if isinstance(event, Interaction)]
    streams = {
        "an undated catalogue, then the log": [replace(item, timestamp=None) for item in items] + log,
        "the same, stamped on receipt today": [replace(item, timestamp=TODAY) for item in items] + log,
        "1% of dates are 1970 or today": [
            replace(event, timestamp=chance.choice([0, TODAY])) if chance.random() < 0.01 else event for event in events
        ],
    }
    for name, altered in streams.items():
        unsorted = Stream(altered.copy, items=len(items), interactions=len(log))
        print(f"deskdrop, {name}: {gains(evaluate(unsorted)[0]).mean():.4f}")


def short_lists(options):
    """The share of the exact top 10 that a list holds. Naming every item as a candidate has all of them scored."""
    filters = {
        "no filter": {},
        "all but 1 category of 20": {"exclude_category": ["c0"]},
        "half of the categories": {"category": [f"c{n}" for n in range(10)]},
        "one category": {"category": "c7"},
        "distinct by category": {"distinct": "categories"},
        "with seen items": {"include_seen": True},
    }
    for size in (10_000, 100_000, 1_000_000):
        recommender = shop.trained(size, 50_000, 500_000)
        everything = [f"i{number}" for number in range(size)]
        for name, chosen in filters.items():
            kept = [_kept(recommender, f"u{user}", everything, chosen) for user in range(min(200, 50_000_000 // size))]
            print(f"shop of {size:,}, {name}: {np.mean(kept):.1%}", flush=True)
    for name in STREAMS:
        stream, recommender, kept = read_stream(options.data / name), Recommender(), []
        events = iter(stream)
        everything = [event.item_id for event in stream if isinstance(event, Item)]
        recommender.apply(islice(events, stream.interactions // 2))
        while batch := list(islice(events, stream.interactions // 1000)):
            if isinstance(batch[0], Interaction):
                kept.append(_kept(recommender, batch[0].user_id, everything, {}))
            recommender.apply(batch)
        print(f"{name}: {np.mean(kept):.1%}", flush=True)


def _kept(recommender, user_id, everything, filters):
    filters = {"include_seen": False, "explore": 0} | filters
    exact = recommender.recommend(user_id, 10, candidates=everything, **filters).item_ids
    return len(set(exact) & set(recommender.recommend(user_id, **filters).item_ids)) / len(exact)

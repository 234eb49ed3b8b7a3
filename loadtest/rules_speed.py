"""Times lists with rules against plain ones, in the library, while stock changes and clicks come in.

    python loadtest/rules_speed.py [--items 100000]

Each figure is the median CPU time of a list for a random user, with a write before it. "Exact" is the share of the top
10 that scoring every item would give. A million items take a few minutes to load.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from coawilda import Interaction, Item, Recommender
from coawilda.events import Event, ItemPatch

START = 1_700_000_000
USERS, CATEGORIES, LISTS, CHECKED = 2000, 100, 150, 50
chance = random.Random(0)

IN_STOCK = {"stock": {"$gt": 0}, "countries": "FR"}
BRAND = {"filter": {"brand": "b7"}, "factor": 5}
CASES: dict[str, Callable[[], dict[str, Any]]] = {
    "plain": dict,
    "in stock, in France, under 20": lambda: {"filter": IN_STOCK | {"price": {"$lte": 20}}},
    "the same, with a new price each time": lambda: {"filter": IN_STOCK | {"price": {"$lte": chance.uniform(5, 99)}}},
    "half of the categories": lambda: {"category": [f"c{number}" for number in range(CATEGORIES // 2)]},
    "one category": lambda: {"category": "c3"},
    "one brand": lambda: {"filter": {"brand": "b7"}},
    "the last week": lambda: {"filter": {"age_hours": {"$lt": 168}}},
    "one boost": lambda: {"boost": [BRAND]},
    "ten boosts": lambda: {"boost": [{"filter": {"brand": f"b{n}"}, "factor": 2 + n} for n in range(10)]},
    "a pin": lambda: {"pin": [{"item_id": "5", "position": 2}]},
    "distinct": lambda: {"distinct": "brand"},
    "distinct categories": lambda: {"distinct": "categories"},
    "explained": lambda: {"explain": True},
    "diversity": lambda: {"diversity": 0.5},
    "diversity, n=1000": lambda: {"diversity": 0.5, "n": 1000},
    "trending": lambda: {"ranker": "trending"},
    "trending, one category": lambda: {"ranker": "trending", "category": "c3"},
    "newest": lambda: {"ranker": "newest"},
    "newest, one category": lambda: {"ranker": "newest", "category": "c3"},
    "an A/B test's scenario": lambda: {"scenario": "home"},
}


def catalogue(items: int) -> Iterator[Event]:
    for number in range(items):
        category = number % CATEGORIES
        title = " ".join(f"w{category}x{int(chance.paretovariate(0.5)) % 500}" for _ in range(3))
        attributes = {
            "price": round(chance.uniform(1, 100), 2),
            "stock": chance.randrange(5),
            "brand": f"b{chance.randrange(500)}",
            "countries": tuple(chance.sample(["FR", "DE", "ES", "IT"], 2)),
        }
        yield Item(
            str(number), title, "", (f"c{category}",), START - (items - number) * 3e7 / items, attributes=attributes
        )


def click(items: int, moment: float) -> Interaction:
    """Each user keeps to three categories, and the newer items are the more popular."""
    user = chance.randrange(USERS)
    run = int((1 - chance.random() ** 4) * (items // CATEGORIES - 1))
    return Interaction(f"u{user}", str(run * CATEGORIES + (user + 7 * chance.randrange(3)) % CATEGORIES), moment)


def microseconds(recommender: Recommender, items: int, options: Callable[[], dict[str, Any]]) -> float:
    times = []
    for _ in range(LISTS):
        restock = ItemPatch(str(chance.randrange(items)), attributes={"stock": chance.randrange(5)})
        recommender.apply([restock, click(items, (recommender.stats().now or 0) + 0.01)])
        user, given, start = f"u{chance.randrange(USERS)}", options(), time.thread_time()
        recommender.recommend(user, **given)
        times.append(time.thread_time() - start)
    return 1e6 * statistics.median(times)


def exactness(recommender: Recommender, items: int, options: dict[str, Any]) -> float:
    everything, found = list(map(str, range(items))), 0
    for number in range(CHECKED):
        listed = recommender.recommend(f"u{number}", 10, **options)
        exact = recommender.recommend(f"u{number}", 10, candidates=everything, include_seen=False, **options)
        found += sum(score >= exact.scores[-1] - 1e-5 for score in listed.scores)
    return found / (10 * CHECKED)


def main(items: int) -> None:
    recommender = Recommender()
    recommender.warm_up()
    recommender.apply(catalogue(items))
    recommender.apply(click(items, START + number) for number in range(50 * USERS))
    variants = {"a": {"share": 0.5}, "b": {"share": 0.5, "options": {"explore": 0}}}
    recommender.set_scenario("home", {"filter": IN_STOCK}, variants)
    print("| list | µs | against plain | exact |\n|---|---|---|---|")
    for name, options in CASES.items():
        plain, own = microseconds(recommender, items, dict), microseconds(recommender, items, options)
        given = options()
        exact = f"{exactness(recommender, items, given):.0%}" if given.keys() <= {"filter", "category", "boost"} else ""
        print(f"| {name} | {own:,.0f} | {own / plain:.1f}× | {exact} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=100_000)
    main(parser.parse_args().items)

"""Compiled code checks no bounds, so these tests look for ways to make it read or write where it should not."""

import math
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from coawilda import Config, Interaction, Item, Recommender
from coawilda.errors import InputError
from coawilda.events import InteractionDeletion, ItemDeletion, ItemPatch, UserDeletion, UserMerge
from tests.support.events import unruly_events
from tests.support.library import NOW, did, fed, reloaded, shop, top
from tests.support.operations import read_at_random
from tests.support.toy_models import Alike

BAD_TIMES = [math.nan, math.inf, -math.inf, 1e300, "soon", [1]]
BAD_IDS = ["", None, 1.5, b"a", "\ud800"]
REFUSED = [
    *(Item("new", timestamp=time) for time in BAD_TIMES),
    *(Item("pan1", expires_at=time) for time in BAD_TIMES),
    *(ItemPatch("pan1", timestamp=time) for time in BAD_TIMES),
    *(Interaction("new", "new", time, event_id="e") for time in BAD_TIMES),
    *(kind(name) for kind in (Item, ItemPatch, ItemDeletion, UserDeletion) for name in BAD_IDS),
    *(kind("pan fan 0", name) for kind in (Interaction, InteractionDeletion, UserMerge) for name in BAD_IDS),
    *(Interaction(name, "pan1", event_id="e") for name in BAD_IDS),
    *(Interaction("new", "new", type=name, event_id="e") for name in BAD_IDS),
    *(Interaction("new", type="impression", item_ids=("pan1", name), event_id="e") for name in BAD_IDS),
    *(Interaction("new", "new", rating=number, event_id="e") for number in (math.nan, math.inf, "5")),
    *(Interaction("new", "new", context=context, event_id="e") for context in ("FR", {1: "a"}, {"a": ["b"]})),
    Interaction("new", "new", value=math.nan),
    Interaction("new", "new", event_id=1.5),
    Interaction("new", "new", recommendation_id=1.5),
    Interaction("new", item_ids=("pan1",)),
    Item("new", title=7),
    Item("new", categories=(None,)),
    Item("new", attributes={"price": math.nan}),
    ItemPatch("pan1", text=None),
    ("new", "pan1"),
]


@pytest.mark.parametrize(("setting", "events"), [("NUMBA_BOUNDSCHECK", 3000), ("NUMBA_DISABLE_JIT", 60)])
def test_a_mix_of_all_operations_runs_with_bounds_checked_and_in_the_interpreter(setting, events, pytestconfig):
    command = [sys.executable, "-W", "error", "-m", "tests.support.operations", str(events)]
    done = subprocess.run(
        command, env=os.environ | {setting: "1"}, cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")  # an error in a compiled callback is only printed
    assert [int(listed) > 0 for listed in done.stdout.split()] == [True, True]


def test_a_refused_event_changes_nothing():
    recommender, wrong = shop(), []
    for event in REFUSED:
        before = recommender.digest()
        try:
            recommender.apply([event])
            wrong.append(("accepted", event))
        except InputError:
            wrong += [("changed the state", event)] * (recommender.digest() != before)
    assert wrong == []


def test_the_events_before_a_refused_one_are_applied():
    recommender = shop()
    with pytest.raises(InputError):
        recommender.apply([*did("ann", "view", "pan1"), Interaction("ann", "pan2", math.nan)])
    assert recommender.digest() == shop(*did("ann", "view", "pan1")).digest()


@pytest.mark.parametrize("received", BAD_TIMES[:-2])
def test_an_impossible_time_of_receipt_is_refused(received):
    with pytest.raises(InputError):
        fed([Interaction("ann", "a")], received=received)


def test_threads_can_share_a_recommender():
    recommender = Recommender(config=Config(max_items=300))

    def work(seed):
        chance = random.Random(seed)
        for place, event in enumerate(unruly_events(500, seed)):
            recommender.apply([event, Interaction(f"thread {seed}", "shared")])
            if place % 10 == 0:
                recommender.recommend(f"u{chance.randrange(30)}", explain=True)
            if place % 400 == 0:
                reloaded(recommender)
        return min(place + 1, recommender.config.max_history)

    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(work, range(4)))
    assert [len(recommender.history(f"thread {seed}")) for seed in range(4)] == counts


@pytest.mark.parametrize("config", [Config(max_users=999), Config(seed=1)])
def test_a_recommender_whose_successor_has_taken_events_says_so(config):
    old = shop()
    old.reconfigured(config).apply(Interaction(f"u{number}", f"i{number}", NOW) for number in range(5000))
    with pytest.raises(RuntimeError, match="another recommender"):
        read_at_random(old, random.Random(0))


class Erratic(Alike):
    def score(self, query, candidates):
        return [[math.nan, math.inf, -math.inf, 1.0][row % 4] for row in candidates]


def test_a_nan_score_ranks_last_and_no_score_is_infinite():
    recommender = Recommender(Erratic)
    recommender.apply(map(Item, "abcd"))
    ranking = recommender.recommend()
    assert (ranking.item_ids[:2], set(ranking.item_ids[2:])) == (["b", "d"], {"a", "c"})
    assert all(map(math.isfinite, ranking.scores))


def test_a_signal_s_nan_scores_do_not_spoil_the_blend():
    signals = ["recency", "text", f"{__name__}:Erratic"]
    recommender = shop(*did("ann", "view", "pan1"), params={"signals": signals})
    assert all(map(math.isfinite, [*recommender.recommend("ann", 20).scores, *recommender.weights().values()]))


def test_integer_ids_work_wherever_ids_do():
    recommender = fed([Item(2), Item(3), Interaction(1, 2, NOW, event_id=4)])
    assert (recommender.has_seen(1, 2), recommender.has_seen(1, 3), recommender.rank(1, 3)) == (True, False, 1)
    assert recommender.is_duplicate(Interaction(1, 2, NOW, event_id=4))
    assert top(recommender, 1, candidates=[2, 3], exclude=[2]) == recommender.similar(2).item_ids == ["3"]


@pytest.mark.parametrize("size", [0, 1, 3000])
def test_lists_of_every_length(size):
    recommender = fed([Item(f"i{number}", timestamp=NOW) for number in range(size)] + did("ann", "view", "elsewhere"))
    for n in (1, 2, 15, 16, 17, 511, 512, 513, 2047, 2049, 2999, 3001, 2**31, 10**30):
        for options in ({}, {"explain": True}, {"diversity": 0.5}, {"ranker": "trending"}, {"ranker": "newest"}):
            assert len(set(recommender.recommend("ann", n, **options).item_ids)) == min(n, size)
        assert len(set(recommender.similar("elsewhere", n).item_ids)) == min(n, size)
        assert (recommender.rank("ann", "i0", n) is None) <= (n < size or size == 0)

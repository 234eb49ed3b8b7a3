import math
import random
from statistics import fmean

import pytest

from coawilda.events import Interaction, Item
from coawilda.recommender import Recommender
from coawilda_app.monitoring.behaviour import Behaviour
from coawilda_app.monitoring.budget import Budget
from coawilda_app.monitoring.monitor import Monitor
from coawilda_app.monitoring.quality import LiveQuality
from coawilda_app.monitoring.sampler import Sampler
from coawilda_app.monitoring.shared import Worker

RECEIVED = 1.7e9


def sampler_of_everything():
    quality, behaviour = LiveQuality(Worker()), Behaviour(Worker())
    return Sampler(quality, behaviour, Budget(share=1e9, burst=1e12)), quality, behaviour


def mixed_events(seed):
    rng = random.Random(seed)
    events = [Item(f"i{number}", title=f"story {number}") for number in range(150)]
    for _ in range(400):
        kind = rng.choice(["view", "view", "purchase", "impression", "Dislike"])
        user, item = f"u{rng.randrange(10)}", f"i{int(160 * rng.random() ** 3)}"
        events.append(Interaction(user, item, type=kind, event_id=rng.choice([None, str(rng.randrange(100))])))
    return events


def dcg(lists_and_items):
    return fmean(1 / math.log2(top.index(item) + 2) if item in top else 0 for top, item in lists_and_items)


@pytest.mark.parametrize("seed", range(3))
def test_it_scores_as_a_caller_would_and_changes_nothing(seed):
    events = mixed_events(seed)
    plain, model, trending, duplicates = Recommender(), [], [], 0
    for event in events:
        liked = isinstance(event, Interaction) and event.type in ("view", "purchase") and not plain.is_duplicate(event)
        if liked and event.item_id not in plain.seen(event.user_id):
            model.append((plain.recommend(event.user_id, 100).item_ids, event.item_id))
            trending.append((plain.trending(100, user_id=event.user_id).item_ids, event.item_id))
        duplicates += plain.apply([event], RECEIVED).duplicates

    sampler, quality, _ = sampler_of_everything()
    watched = Recommender()
    applied = sampler.apply(watched, events, RECEIVED)

    assert watched.digest() == plain.digest()
    assert (applied.accepted, applied.duplicates) == (len(events) - duplicates, duplicates)
    report = quality.report()
    assert report.samples == len(model) > 50
    assert report.model.dcg == pytest.approx(dcg(model))
    assert report.trending.dcg == pytest.approx(dcg(trending))
    assert report.model.hit_rate == pytest.approx(fmean(item in top[:10] for top, item in model))


def test_a_change_of_behaviour_is_one_episode():
    """Everyone reads the same story, and then each reads one that nobody could foresee."""
    sampler, _, behaviour = sampler_of_everything()
    recommender = Recommender()
    sampler.apply(recommender, [Interaction(f"u{n}", "hit") for n in range(300)], RECEIVED)
    assert behaviour.episodes() == []
    sampler.apply(recommender, [Interaction(f"v{n}", f"new{n}") for n in range(300)], RECEIVED)
    (episode,) = behaviour.episodes()
    assert episode.kind == "behaviour"
    assert episode.began_time == episode.time == RECEIVED
    assert 300 < episode.position < 350
    assert episode.mean_before > 0.9 > episode.mean_after
    assert behaviour.status().drifts == 1


def test_going_live_after_history_is_no_episode_and_a_backfill_is_not_scored():
    sampler, quality, behaviour = sampler_of_everything()
    recommender, last_year = Recommender(), RECEIVED - 365 * 86400
    sampler.apply(recommender, [Interaction(f"u{n}", "hit", last_year) for n in range(300)], RECEIVED)
    sampler.apply(recommender, [Interaction(f"v{n}", f"new{n}") for n in range(300)], RECEIVED)
    assert (quality.samples, behaviour.episodes()) == (600, [])
    sampler.apply(recommender, [Interaction(f"w{n}", "hit", last_year) for n in range(100)], RECEIVED)
    assert quality.samples == 600


def test_a_catalogue_that_is_filling_is_no_episode():
    sampler, quality, behaviour = sampler_of_everything()
    recommender, rng = Recommender(), random.Random(0)
    for item in range(60):
        reads = [Interaction(f"u{item}-{n}", str(rng.randint(0, item))) for n in range(20)]
        sampler.apply(recommender, [Item(str(item)), *reads], RECEIVED)
    curve = quality.report().curve
    assert curve[0].model > 2 * curve[-1].model
    assert behaviour.episodes() == []


def test_a_failure_to_rank_loses_no_event(monkeypatch, caplog):
    sampler, quality, _ = sampler_of_everything()
    monkeypatch.setattr(Recommender, "rank", lambda *_: 1 / 0)
    assert sampler.apply(Recommender(), [Interaction("u", name) for name in "abc"], RECEIVED).accepted == 3
    assert caplog.text.count("Live quality failed") == 1
    assert quality.report().sampling == "failed"


@pytest.mark.parametrize(("worker", "live_quality", "samples"), [(0, True, 1), (0, False, 0), (1, True, 0)])
def test_only_the_first_worker_samples_and_only_if_asked(worker, live_quality, samples):
    monitor = Monitor(Worker(number=worker), [], live_quality)
    assert monitor.apply(Recommender(), [Interaction("u", "i")], RECEIVED).accepted == 1
    assert monitor.quality.report().samples == samples

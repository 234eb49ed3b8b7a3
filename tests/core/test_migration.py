"""Snapshots of format 1 open with the facts that their events would give today."""

import io
import zipfile

import pytest

from coawilda import Config, Interaction, Recommender
from coawilda.events import ItemPatch
from coawilda.persistence.snapshot import read_snapshot
from tests.support.library import fed, reloaded, top
from tests.support.released_snapshots import CASES, FIXTURE, LOG, NOW


def opened(name):
    with zipfile.ZipFile(FIXTURE) as archive:
        content = archive.read(name)
    assert read_snapshot(io.BytesIO(content))["format"] == 1
    return Recommender.load(io.BytesIO(content))


@pytest.mark.parametrize("name", [name for name in CASES if name != "evicted"])
def test_nothing_is_lost(name):
    (settings, events), migrated = CASES[name], opened(name)
    fresh = fed(events, Config(**settings))
    assert migrated.stats()[:4] == fresh.stats()[:4]
    assert migrated.items()[0] == fresh.items()[0]
    assert set(migrated.users()[0]) == set(fresh.users()[0])
    for user_id in fresh.users()[0]:
        assert migrated.history(user_id) == fresh.history(user_id)
        assert migrated.seen(user_id) == fresh.seen(user_id)
        assert migrated.exposure(user_id) == fresh.exposure(user_id)
        for options in ({}, {"include_seen": True}, {"only_seen": True, "seen_types": ["purchase"]}):
            assert set(top(migrated, user_id, 50, **options)) == set(top(fresh, user_id, 50, **options))
    assert reloaded(migrated).digest() == migrated.digest()


def test_types_gain_their_meaning_and_weights_stay():
    recommender = opened("blend")
    assert top(recommender, "ann", only_seen=True, seen_types=["purchase"]) == ["i3"]
    assert not {"i2", "i6", "i8", "embargoed", "undefined"} & set(top(recommender, "ann", 50, include_seen=True))
    assert recommender.recommend("ann").personalized
    assert recommender.weight_of(Interaction("ann", "i1", type="share")) == 2.5


def test_retries_and_an_editor_s_decisions_are_still_known():
    recommender = opened("blend")
    assert recommender.apply(LOG) == (0, len(LOG))
    recommender.apply(ItemPatch(item_id, hidden=False, imported=True) for item_id in ("i6", "i8"))
    assert not {"i6", "i8"} & set(top(recommender, None, 50))


def test_patched_items_are_not_taken_for_a_catalogue():
    assert len(top(opened("patched"), None, 50)) == 19


def test_seen_items_outlast_a_cut_history_and_free_rows_are_used_again():
    recommender = opened("evicted")
    assert [event.item_id for event in recommender.history("ann")] == ["undefined"]
    assert {"i1", "i2", "i3"} <= set(recommender.seen("ann"))
    assert "i2" not in top(recommender, "ann", 50, include_seen=True)
    recommender.apply(Interaction(f"new{number}", f"new{number}", NOW + 60) for number in range(40))
    assert recommender.seen("new39") == ["new39"]


@pytest.mark.parametrize("name", ["blend", "fast", "backfilled"])
def test_stream_time_is_the_present_wherever_the_old_clock_stood(name):
    recommender = opened(name)
    assert recommender.stats().now == pytest.approx(NOW, abs=600)
    recommender.apply(Interaction(f"new{number}", "i13", NOW + 60) for number in range(30))
    assert recommender.trending(1).item_ids == ["i13"]

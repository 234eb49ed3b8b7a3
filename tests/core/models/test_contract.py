"""What holds for every model: the built-in ones, and one that a user writes."""

import io
import json
import random
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from coawilda import Config, Interaction, Item, Recommender
from coawilda.events import UserDeletion, UserMerge
from coawilda.kernels.ragged import Ragged
from coawilda.models.registry import MODEL_NAMES, model_class, name_of
from tests.core.models.streams import (
    GROUPS,
    ITEMS,
    USERS,
    Follower,
    group_of,
    item_row,
    model_of,
    planted,
    reloaded,
    trained,
    user_row,
)
from tests.support.events import START, mixed_events

ROOT = Path(__file__).parents[3]
OWN = name_of(Follower)
NAMES = (*MODEL_NAMES, OWN)
IMPERSONAL = ("random", "popularity")
FOR_GUESTS = ("blend", "knn", "transition", "neighbours", "asymmetric", "svdpp", OWN)
QUICKER = {"isgd": {"rate": 0.2}}  # the paper's rate needs far more events than the planted stream has
# Settings that bring in code which the defaults leave out: stored events, small rings, and lists that overflow.
VARIANTS = [
    *((name, {}) for name in NAMES),
    ("popularity", {"window_hours": 1, "personal": True, "max_events": 40}),
    ("factor", {"replays": 2, "max_events": 100}),
    ("neighbours", {"neighbours": 3, "both_ways": False}),
    ("batch-online", {"period_hours": 1, "pace": 7, "max_events": 100}),
    ("als", {"period_hours": 1, "pace": 30, "max_row_events": 5}),
]

every_model = pytest.mark.parametrize("name", NAMES)
every_variant = pytest.mark.parametrize(
    ("name", "params"), VARIANTS, ids=lambda value: "-".join([*value] if isinstance(value, dict) else [value])
)


@cache
def on_planted(name):
    """Shared between tests, which only read it."""
    return trained(name, planted(), **QUICKER.get(name, {}))


def lists_of(recommender):
    rankings = [recommender.recommend(f"u{user}", 20, include_seen=user % 2 == 1) for user in range(8)]
    return [(ranking.item_ids, ranking.scores) for ranking in rankings]


def tables_of(model):
    """The name, owner and value of everything that a model and its parts save."""
    for name, value in vars(model).items():
        if isinstance(value, np.ndarray | Ragged) and not name.startswith("_"):
            yield name, model, value
    for part in model._parts():
        yield from tables_of(part)


def assert_sound(recommender):
    for user in range(8):
        ranking = recommender.recommend(f"u{user}", 1000)
        assert len(set(ranking.item_ids)) == len(ranking.item_ids)
        assert np.isfinite(ranking.scores).all()
    for name, _, table in tables_of(model_of(recommender)):
        if isinstance(table, np.ndarray) and table.dtype.kind == "f":
            assert np.isfinite(table).all(), name


@pytest.mark.parametrize("name", [name for name in NAMES if name not in IMPERSONAL])
def test_learns_planted_groups(name):
    recommender = on_planted(name)
    tops = {f"u{user}": recommender.recommend(f"u{user}", 3) for user in range(USERS)}
    assert all(ranking.personalized for ranking in tops.values())
    # Chance is 12 in 42.
    assert np.mean([group_of(item) == group_of(user) for user, top in tops.items() for item in top.item_ids]) > 0.9


@pytest.mark.parametrize("name", FOR_GUESTS)
def test_serves_guests_and_names_their_items_as_causes(name):
    for group in range(GROUPS):
        recent = [f"i{group + GROUPS * number}" for number in range(4)]
        ranking = on_planted(name).recommend(n=3, recent_items=recent, explain=True)
        assert ranking.personalized
        assert {group_of(item) for item in ranking.item_ids} == {group}
        assert all(reason.because_of and set(reason.because_of) <= set(recent) for reason in ranking.reasons)


@every_model
def test_similar_items_share_a_group(name):
    recommender = Recommender(name, **QUICKER.get(name, {}))
    recommender.apply(planted())
    assert {group_of(item) for item in recommender.similar("i7", 5).item_ids} == {group_of("i7")}


@every_model
def test_lists_hold_n_distinct_eligible_items(name):
    recommender = on_planted(name)
    for user in ("u0", "stranger", None):
        eligible = {f"i{item}" for item in range(1, ITEMS)} - set(recommender.seen(user or "stranger"))
        for n in (1, 25, 1000):
            listed = recommender.recommend(user, n, exclude="i0").item_ids
            assert len(set(listed) & eligible) == len(listed) == min(n, len(eligible))


@every_model
def test_serves_from_the_first_event(name):
    recommender = Recommender(name)
    assert recommender.recommend("ada").item_ids == []
    recommender.add_item("tea")
    assert recommender.recommend("ada").item_ids == ["tea"]
    recommender.add_interaction("ada", "never posted")
    assert recommender.recommend("ada").item_ids == ["tea"]
    assert recommender.recommend("bob").item_ids == ["tea"]


@every_variant
@pytest.mark.parametrize("caps", [{}, {"max_users": 16, "max_items": 32}], ids=["roomy", "evicting"])
def test_batching_reads_and_snapshots_never_show(name, params, caps):
    events, chance = mixed_events(700, seed=3), random.Random(5)
    whole = trained(name, events, Config(**caps), **params)
    pieces = trained(name, [], Config(**caps), **params)
    while events:
        count = chance.choice([1, 1, 2, 7, 60])
        pieces.apply(events[:count])
        events = events[count:]
        pieces.recommend(f"u{chance.randrange(30)}")
        if chance.random() < 0.15:
            pieces = reloaded(pieces)
    assert pieces.digest() == whole.digest()
    assert lists_of(pieces) == lists_of(whole)
    assert_sound(whole)
    assert whole.stats().users <= caps.get("max_users", 30)
    assert whole.stats().items <= caps.get("max_items", 700)


@every_variant
def test_reads_change_nothing(name, params):
    recommender = trained(name, planted()[:400], **params)
    digest, lists = recommender.digest(), lists_of(recommender)
    recommender.recommend("stranger")
    recommender.recommend("u1", explain=True, include_seen=True, diversity=0.5)
    recommender.recommend(recent_items=["i1", "i3"], candidates=["i5", "i6"], explain=True)
    recommender.recommend("u1", candidates=[])
    recommender.similar("i2", explain=True)
    recommender.rank("u2", "i4", None)
    assert (recommender.digest(), lists_of(recommender)) == (digest, lists)


@every_variant
@pytest.mark.parametrize("leaving", [UserDeletion("gone-for-good"), UserMerge("u1", "gone-for-good")], ids=type)
def test_a_user_who_goes_leaves_no_trace(name, params, leaving):
    events = planted()[:400]
    visits = [Interaction("gone-for-good", f"i{item}", events[-1].timestamp) for item in range(10)]
    recommender = trained(name, [*events, *visits], **params)
    recommender.apply([Interaction(f"u{user}", "i59", events[-1].timestamp + 1e6) for user in range(20)])
    row = user_row(recommender, "gone-for-good")
    recommender.apply([leaving])

    file = io.BytesIO()
    recommender.save(file)
    assert b"gone-for-good" not in file.getvalue()
    for table_name, owner, table in tables_of(model_of(recommender)):
        if table_name in owner.per_user:
            assert not any(table[row].tobytes()), table_name
        elif isinstance(table, np.ndarray) and "user_row" in (table.dtype.names or ()):
            assert row not in table["user_row"], table_name
        elif table_name == "item_events":
            assert all(row not in table[item]["item_row"] for item in range(ITEMS))
    recommender.add_interaction("heir", "i1", type="impression")
    assert user_row(recommender, "heir") == row


@every_variant
def test_an_evicted_item_leaves_no_trace(name, params):
    recommender = trained(name, planted()[:600], Config(max_items=ITEMS), **params)
    rows = {f"i{item}": item_row(recommender, f"i{item}") for item in range(ITEMS)}
    recommender.add_item("heir")
    evicted = [row for item_id, row in rows.items() if recommender.item(item_id) is None]
    evicted.remove(item_row(recommender, "heir"))  # whose row is started afresh
    assert evicted

    for table_name, owner, table in tables_of(model_of(recommender)):
        if table_name in owner.per_item and table_name != "met":
            assert not any(any(table[row].tobytes()) for row in evicted), table_name
        if name != "blend" and table_name in ("partners", "user_events"):
            assert not any(np.isin(table[row]["item_row"], evicted).any() for row in range(ITEMS)), table_name
        elif name != "blend" and table_name in ("events", "met"):
            held = table["item_row"] if table.dtype.names else table
            assert not np.isin(held[held > 0], evicted).any(), table_name


def extremes(name, end):
    """Each number at one end of its allowed range, except those that only set the amount of work."""
    params = {}
    for field, schema in model_class(name).Params.model_json_schema()["properties"].items():
        if schema.get("type") == "number":
            params[field] = schema.get(end, 1e-30 if end == "minimum" else 1e30)
    return params


@pytest.mark.parametrize("name", [name for name in MODEL_NAMES if name != "blend" and extremes(name, "maximum")])
def test_stays_finite_at_the_ends_of_every_range(name):
    low, high = extremes(name, "minimum"), extremes(name, "maximum")
    chance, config = random.Random(0), Config(feedback={"purchase": 100, "view": 1e-40})
    for params in (low, high, *({field: chance.choice([low, high])[field] for field in low} for _ in range(4))):
        assert_sound(trained(name, mixed_events(400), config, **params))


@every_variant
def test_survives_leaps_of_the_clock(name, params):
    times = [START, 4e9, -2e9, 0, START]
    events = [Interaction(f"u{n % 23}", f"i{n % 41}", times[n // 100] + n) for n in range(500)]
    assert_sound(trained(name, [Item("late", timestamp=4e9), *events], **params))


@pytest.mark.parametrize("name", NAMES[1:])
def test_serves_as_a_signal_in_the_blend(name):
    events = planted()[:500]
    recommender = Recommender(signals=["recency", name], watch_text=False)
    recommender.apply(events[:300])
    resumed = reloaded(recommender)
    for each in (recommender, resumed):
        each.apply(events[300:])
    assert resumed.digest() == recommender.digest()
    assert set(recommender.weights()) == {"recency", name}
    assert any(reason.signals[name] for reason in recommender.recommend("u1", explain=True).reasons)
    assert_sound(recommender)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_parameters_are_described_and_their_search_ranges_allowed(name):
    params = model_class(name).Params
    for field_name, field in params.model_fields.items():
        assert field.description, field_name
        for value in (field.json_schema_extra or {}).get("search", ()):
            params(**{field_name: value})
    with pytest.raises(ValidationError):
        params(no_such_thing=1)


def test_warming_up_reaches_every_kernel():
    variants = json.dumps([variant for variant in VARIANTS if variant[0] != OWN])
    command = [sys.executable, "-m", "tests.core.models.late_kernels", variants]
    assert subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stdout == ""

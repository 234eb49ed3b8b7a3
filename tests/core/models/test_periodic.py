"""The models that retrain now and then."""

import numpy as np
import pytest

from coawilda import Interaction
from tests.core.models.streams import ITEMS, USERS, item_row, model_of, planted, trained, user_row
from tests.support.events import START

DAY = 86400.0
MIDNIGHT = START // DAY * DAY


def visits(count, time, first=0):
    return [Interaction(f"u{n % 37}", f"i{n % 53}", time) for n in range(first, first + count)]


def users_change(recommender, events):
    before = model_of(recommender).users.copy()
    recommender.apply(events)
    return bool((model_of(recommender).users != before).any())


@pytest.mark.parametrize("name", ["batch", "als"])
@pytest.mark.parametrize("days", [1, 20_000])
def test_retrains_once_in_a_new_period_however_far_the_clock_leaps(name, days):
    recommender = trained(name, visits(600, MIDNIGHT), period_hours=24)
    assert not users_change(recommender, visits(20, MIDNIGHT + 60, 600))
    assert users_change(recommender, visits(100, MIDNIGHT + days * DAY, 620))
    assert not users_change(recommender, visits(20, MIDNIGHT + days * DAY, 720))


@pytest.mark.parametrize("name", ["batch", "als"])
def test_a_backfill_begins_no_new_period(name):
    recommender = trained(name, visits(600, MIDNIGHT), period_hours=24)
    assert not users_change(recommender, visits(100, MIDNIGHT - 5000 * DAY, 600))


@pytest.mark.parametrize("name", ["batch", "als"])
def test_retrains_without_any_times(name):
    assert not trained(name, visits(20, None)).recommend("u0").personalized
    assert trained(name, visits(200, None)).recommend("u0").personalized


@pytest.mark.parametrize(("name", "pace"), [("batch", 3), ("als", 30)])
def test_a_step_does_only_its_share_of_a_retraining(name, pace):
    recommender = trained(name, visits(300, MIDNIGHT), pace=pace)
    moved = []
    for event in visits(200, MIDNIGHT, 300):
        before = model_of(recommender).users.copy()
        recommender.apply([event])
        moved.append((model_of(recommender).users != before).any(axis=1).sum())
    assert 0 < max(moved) <= 3


def test_batch_online_also_learns_between_retrainings():
    recommender = trained("batch-online", visits(600, MIDNIGHT))
    assert model_of(recommender).schedule["left"] == 0
    assert users_change(recommender, visits(1, MIDNIGHT, 600))


def test_stored_events_are_capped():
    assert len(model_of(trained("batch", planted(), max_events=100)).events) == 100
    assert model_of(trained("als", planted(), max_row_events=5)).item_events.lengths(ITEMS).max() == 5


def test_als_solves_the_dense_weighted_least_squares():
    events = planted()[: ITEMS + 1024]  # the last step begins a retraining, and has the pace to finish it
    recommender = trained("als", events, confidence=7, penalty=0.5, dimension=6, pace=100_000, period_hours=1e6)
    model, liked = model_of(recommender), np.zeros((USERS, ITEMS))
    for event in events[ITEMS:]:
        liked[user_row(recommender, event.user_id), item_row(recommender, event.item_id)] = 1
    users = model.users[:USERS, :6].astype(np.float64)
    for row in range(ITEMS):
        weighted = users.T * (1 + 7 * liked[:, row])
        expected = np.linalg.solve(weighted @ users + 0.5 * np.eye(6), weighted @ liked[:, row])
        np.testing.assert_allclose(model.items[row, :6], expected, atol=1e-5)
    assert np.abs(model.items).max() > 0.1

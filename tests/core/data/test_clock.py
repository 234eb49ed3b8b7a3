import random

from coawilda import Interaction, Item, Recommender

THEN, TODAY, DAY = 900_000_000, 1_800_000_000, 86400


def clicks(start, count, pace=60):
    return [Interaction("u", "a", start + pace * number) for number in range(count)]


def now_after(events, received=TODAY):
    recommender = Recommender("popularity")
    recommender.apply(events, received)
    return recommender.stats().now


def test_it_stands_at_the_latest_event_of_an_orderly_stream():
    assert now_after([]) is None
    assert now_after(clicks(THEN, 30)) == THEN + 29 * 60
    assert now_after(clicks(THEN, 30, DAY)) == THEN + 29 * DAY


def test_stray_dates_do_not_move_it():
    events, chance = clicks(THEN, 500), random.Random(0)
    for place in chance.sample(range(1, 490), 25):
        events[place] = Interaction("u", "a", chance.choice([0, TODAY, None]))
    assert now_after(events) == THEN + 499 * 60


def test_it_recovers_from_a_burst_of_wrong_dates():
    assert now_after(clicks(THEN, 500) + clicks(TODAY, 10) + clicks(THEN + DAY, 40)) == THEN + DAY + 39 * 60


def test_no_backfill_pulls_it_back_however_short_the_live_stream():
    for live in (1, 500):
        assert now_after(clicks(TODAY - DAY, live) + clicks(THEN, 5000)) == TODAY - DAY + 60 * (live - 1)


def test_it_never_passes_the_time_of_receipt():
    assert now_after(clicks(TODAY - 600, 5) + clicks(TODAY + 5 * DAY, 50)) == TODAY


def test_a_catalogue_posted_before_an_old_log_does_not_hold_it_at_today():
    for date in (None, TODAY):
        catalogue = [Item(f"i{number}", timestamp=date) for number in range(200)]
        assert now_after(catalogue + clicks(THEN, 20)) == THEN + 19 * 60


def test_edits_and_late_batches_do_not_move_it():
    live = [Item("a", timestamp=THEN), *clicks(THEN, 500)]
    edits = [Item("a", title=f"Edit {number}") for number in range(20)]
    assert now_after(live + edits + clicks(THEN - 300 * DAY, 200)) == THEN + 499 * 60


def test_it_follows_an_old_log_into_live_traffic():
    assert now_after(clicks(THEN, 500) + [Interaction("u", "a")] * 5) == TODAY

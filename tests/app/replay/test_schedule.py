from coawilda.events import Interaction, Item
from coawilda_app.replay.schedule import EXACT_ITEMS, GROUP_EVENTS, LONGEST_WAIT, Pace, grouped

ITEMS = 20_000
ALTERNATING = [event for n in range(ITEMS) for event in (Item(str(n), timestamp=n), Interaction("u", str(n), n))]


def sent(groups):
    return [event for group in groups for event in (*group.items, *group.interactions)]


def test_exact_order():
    assert sent(grouped(ALTERNATING, ITEMS, exact=True)) == ALTERNATING


def test_a_tight_stream_takes_few_requests_and_ends_exactly():
    groups = list(grouped(ALTERNATING, ITEMS, exact=False))
    events = sent(groups)
    assert len(groups) < 800
    assert events[-2 * EXACT_ITEMS :] == ALTERNATING[-2 * EXACT_ITEMS :]
    assert [event for event in events if isinstance(event, Interaction)] == ALTERNATING[1::2]
    places = {event: place for place, event in enumerate(events)}
    assert all(places[item] < places[use] for item, use in zip(ALTERNATING[::2], ALTERNATING[1::2], strict=True))


def test_groups_are_bounded():
    assert max(map(len, grouped(ALTERNATING[1::2], 0, exact=False))) == GROUP_EVENTS


def test_pace():
    now = [0.0]
    pace = Pace(
        10, from_first_interaction=True, clock=lambda: now[0], sleep=lambda pause: now.append(now.pop() + pause)
    )
    events = [Item("old", timestamp=-1e9), *(Interaction("u", "a", time) for time in (100, 100, 120, 125, 150, 1e9))]
    sendings = []
    for group in grouped(events, 1, exact=True, pace=pace):
        sendings.append((now[0], len(group)))
        now[0] += 1  # the request, during which the event at 125 falls due
    assert sendings == [(0, 3), (2, 1), (3, 1), (5, 1), (5 + LONGEST_WAIT, 1)]

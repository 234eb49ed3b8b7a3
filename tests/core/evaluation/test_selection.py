import random

import pytest

from coawilda import Config
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation import Protocol, selection
from coawilda.events import Interaction, Item


def chosen_one_by_one(events, start, end):
    had, users, items, position = set(), set(), set(), 0
    for place, event in enumerate(events):
        if isinstance(event, Item):
            continue
        pair, weight = (event.user_id, event.item_id), {"impression": 0, "Dislike": -1}.get(event.type, 1)
        if weight > 0 and pair not in had and start <= position < end:
            yield place, position, *pair, event.user_id not in users, event.item_id not in items
        if weight:
            had.add(pair)
            users.add(event.user_id)
            items.add(event.item_id)
        position += 1


@pytest.mark.parametrize("seed", range(30))
def test_the_choice_does_not_depend_on_chunks(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(selection, "_CHUNK", chance.choice([1, 7, 64, 1000]))
    types = ["view", "view", "purchase", "shared", "impression", "Dislike"]
    events = [Item(f"i{n}", timestamp=chance.randrange(110)) for n in range(30)]
    events += [
        Interaction(f"u{chance.randrange(1 + n // 4)}", f"i{chance.randrange(1 + n // 6)}", n, chance.choice(types))
        for n in range(100)
    ]
    stream = Stream.from_events(events)
    first, start, end = sorted(chance.sample(range(101), 3))
    every = chance.choice([1, 3])
    protocol = Protocol(validate_from=first / 100, start=start / 100, end=end / 100, every=every)

    found = selection.select_events(stream, protocol, Config())

    for tests, span in ((found.tests, (start, end)), (found.validation, (first, start))):
        assert [
            (place, position, found.user_ids[user], found.item_ids[item], *novelty)
            for place, position, _, user, item, *novelty in tests.tolist()
        ] == list(chosen_one_by_one(stream, *span))[::every]
    places = [place for place, event in enumerate(stream) if isinstance(event, Interaction)]
    assert (found.validation_place, found.events, found.interactions) == (places[first], places[end - 1] + 1, end)


@pytest.mark.parametrize(
    "fields",
    [
        {"start": 1},
        {"start": float("nan")},
        {"end": 0.4},
        {"every": 0},
        {"sample": "most"},
        {"top": (0,)},
        {"validate_from": 0.5},
    ],
)
def test_a_bad_protocol_names_its_fault(fields):
    with pytest.raises(InputError, match=next(iter(fields))[:7]):
        Protocol(**fields)

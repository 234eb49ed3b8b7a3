import doctest
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coawilda.recommender
from coawilda import Config, Interaction, Item, Recommender
from coawilda.errors import InputError
from coawilda.events import UserDeletion
from tests.support.events import START, mixed_events, unruly_events
from tests.support.library import CRAMPED, fed, reloaded
from tests.support.toy_models import Latest

ROOMY = Config()


def lists(recommender):
    return [recommender.recommend(f"u{user}", 20) for user in range(30)]


def test_the_docstring_example():
    assert doctest.testmod(coawilda.recommender) == (0, 5)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([ROOMY, CRAMPED]))
def test_batching_snapshots_and_reads_never_change_the_state(seed, config):
    events, chance = unruly_events(900, seed), random.Random(seed)
    whole, pieces = fed(events, config), Recommender(config=config)
    while events:
        size = chance.choice([1, 2, 7, 150])
        pieces.apply(events[:size])
        events = events[size:]
        pieces.recommend(f"u{chance.randrange(40)}", explain=True, include_seen=chance.random() < 0.5)
        if chance.random() < 0.1:
            pieces = reloaded(pieces)
    assert pieces.digest() == whole.digest()
    assert lists(pieces) == lists(whole)


def test_batching_never_changes_a_catalogue_large_enough_for_short_lists():
    chance = random.Random(0)
    events = [Interaction(f"u{chance.randrange(200)}", f"i{chance.randrange(9000)}", START + n) for n in range(8000)]
    pieces = Recommender()
    for start in range(0, len(events), 37):
        pieces.apply(events[start : start + 37])
    assert pieces.digest() == fed(events).digest()


def test_caps_hold_and_the_idlest_go_first():
    recommender = Recommender(config=CRAMPED)
    for number in range(300):
        recommender.add_interaction("regular", "classic", START + number)
        recommender.add_interaction(f"u{number}", f"i{number}", START + number)
        assert recommender.stats().users <= 16
        assert recommender.stats().items <= 48
    assert recommender.stats().interactions == 600
    assert len(recommender.history("regular")) == 5
    assert recommender.seen("regular") == ["classic"]
    assert recommender.history("u0") is None
    assert recommender.item("i0") is None
    assert recommender.seen("u299") == ["i299"]


def test_expired_items_are_evicted_before_idle_ones():
    recommender = Recommender(config=Config(max_items=16))
    for number in range(17):
        recommender.add_item(number, timestamp=START, expires_at=START - 1 if number == 9 else None)
    assert [number for number in range(17) if recommender.item(number) is None] == [9]


def test_integers_and_their_digits_are_one_id():
    recommender = Recommender()
    recommender.add_interaction(2**70, 42)
    recommender.add_interaction(str(2**70), "042")
    assert recommender.seen(2**70) == ["42", "042"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda r: r.add_interaction("", "a"), "non-empty"),
        (lambda r: r.add_interaction("u", 1.5), "string or an integer"),
        (lambda r: r.add_interaction("u", "a", "yesterday"), "ISO 8601"),
        (lambda r: r.add_interaction("u", "a", float("nan")), "ISO 8601"),
        (lambda r: r.add_item("a", title=None), "text"),
        (lambda r: r.add_item("a", text="\ud800"), "Unicode"),
        (lambda r: r.recommend("u", 0), "at least 1"),
        (lambda r: r.recommend("u", cursor="nonsense"), "cursor"),
        (lambda r: Recommender("nonsense"), "unknown model"),
        (lambda r: Recommender(speed=3), "speed"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(call, cause):
    recommender = Recommender()
    with pytest.raises(InputError, match=cause):
        call(recommender)
    assert recommender.digest() == Recommender().digest()


def test_a_retry_counts_once_within_the_window_and_a_repeat_counts_again():
    recommender = Recommender(config=Config(max_event_ids=2))
    first = Interaction("u", "a", event_id="1")
    assert recommender.apply([first, first, Interaction("u", "a")]) == (2, 1)
    recommender = reloaded(recommender)
    assert recommender.is_duplicate(first)
    recommender.apply([Interaction("u", "a", event_id="2"), Interaction("u", "a", event_id="3")])
    assert not recommender.is_duplicate(first)


def test_a_nightly_sync_of_the_catalogue_changes_no_list():
    events = [event for event in mixed_events(1500) if isinstance(event, Item | Interaction)]
    recommender = fed(events)
    before, documents = lists(recommender), recommender.topics.status().documents
    items = [event for event in events if isinstance(event, Item)]
    recommender.apply(items, received=START + 1e8)
    recommender.apply([Item(item.item_id, text=item.text) for item in items], received=START + 1e8)
    assert lists(recommender) == before
    assert recommender.topics.status().documents == documents


def test_a_deleted_user_leaves_no_trace_in_a_snapshot():
    recommender = fed([Interaction("a-rare-name", "a", START), Interaction("b", "a", START)])
    recommender.apply([UserDeletion("a-rare-name")])
    file = io.BytesIO()
    recommender.save(file)
    assert b"a-rare-name" not in file.getvalue()
    recommender.add_interaction("successor", "c")
    assert [event.item_id for event in recommender.history("successor")] == ["c"]


def test_other_settings_rebuild_from_the_facts():
    events = [event for event in mixed_events(900) if isinstance(event, Item | Interaction)]
    config = Config(model="popularity")
    original = fed(events)
    facts = (original.stats(), original.history("u3"), original.item("i5"))
    rebuilt = original.reconfigured(config)
    assert (rebuilt.stats(), rebuilt.history("u3"), rebuilt.item("i5")) == facts
    assert lists(rebuilt) == lists(fed(events, config))
    assert reloaded(rebuilt).config == config


def test_settings_that_shape_no_learning_keep_what_was_learned():
    original = fed(mixed_events(900))
    before = lists(original)
    assert lists(original.reconfigured(Config(max_users=1000))) == before


def test_a_snapshot_of_another_learned_format_opens_with_its_facts(monkeypatch):
    original, file = fed(unruly_events(600)), io.BytesIO()
    original.save(file)
    monkeypatch.setattr(coawilda.recommender, "LEARNED_FORMAT", 99)
    later = Recommender.load(file)
    assert later.stats() == original.stats()
    assert later.history("u3") == original.history("u3")
    assert later.recommend("u3").personalized


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    recommender, path = fed(mixed_events(100)), tmp_path / "model.npz"
    recommender.save(path)
    monkeypatch.setattr(recommender.topics, "state", lambda: {"unsaveable": object()})
    with pytest.raises(TypeError):
        recommender.save(path)
    assert Recommender.load(path).stats() == recommender.stats()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("model", ["blend", "factor", Latest])
def test_testing_in_a_batch_ranks_and_learns_as_asking_before_each_event_does(model):
    events, one_by_one, ranks = unruly_events(1000), Recommender(model), {}
    for place, event in enumerate(events):
        if isinstance(event, Interaction) and event.item_id and place % 3:
            listed = one_by_one.recommend(event.user_id, 50, context=event.context).item_ids
            rank = listed.index(event.item_id) + 1 if event.item_id in listed else None
            assert event.context or one_by_one.rank(event.user_id, event.item_id, 50) == rank
            ranks[place] = 0 if one_by_one.is_duplicate(event) else rank or 0
        one_by_one.apply([event])
    batched = Recommender(model)
    assert batched.test_then_apply(events, list(ranks), 50).tolist() == list(ranks.values())
    assert sum(map(bool, ranks.values())) > 100
    assert batched.digest() == one_by_one.digest()


@pytest.mark.parametrize("row", [-1, 1000])
def test_a_model_that_proposes_a_row_with_no_item_is_stopped(row):
    class Wild(Latest):
        def propose(self, query, width):
            return [3, row]

    recommender = Recommender(Wild)
    recommender.apply(Item(f"i{number}") for number in range(1000))
    with pytest.raises(IndexError, match="proposed a row that no item has"):
        recommender.recommend("u")


def test_a_recommender_that_was_left_behind_says_so():
    old = Recommender()
    old.add_item("tea")
    new = old.reconfigured(Config(seed=1))
    assert old.recommend("ada").item_ids == ["tea"]
    new.apply(Item(str(number)) for number in range(1000))
    for use in (lambda: old.recommend("ada"), lambda: old.add_item("pot"), old.digest):
        with pytest.raises(RuntimeError, match="use that one"):
            use()

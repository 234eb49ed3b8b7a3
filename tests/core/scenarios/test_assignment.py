import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.scenarios.assignment import BUCKETS, Assignment

USERS = [f"u{number}" for number in range(4000)]
splits = st.dictionaries(st.sampled_from("abcd"), st.integers(0, 9), min_size=1).filter(lambda s: any(s.values()))


def members(assignment, variant):
    return {user for user in USERS if assignment.variant(user) == variant}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(splits, min_size=2, max_size=4))
def test_only_the_surplus_of_a_shrinking_variant_moves(changes):
    before = Assignment("home", {})
    for shares in changes:
        after = before.with_shares(shares)
        assert sorted(bucket for owned in after.buckets.values() for bucket in owned) == list(range(BUCKETS))
        for name, share in shares.items():
            old, new = set(before.buckets.get(name, ())), set(after.buckets[name])
            assert old <= new or new <= old
            assert after.shares[name] == pytest.approx(share / sum(shares.values()), abs=3e-4)
        before = after


def test_undoing_a_change_puts_every_user_back():
    first = Assignment("home", {}).with_shares({"a": 0.8, "b": 0.2})
    back = first.with_shares({"a": 0.5, "b": 0.5}).with_shares({"a": 0.8, "b": 0.2})
    assert members(back, "b") == members(first, "b")


def test_two_scenarios_split_users_independently():
    home, cart = (members(Assignment(name, {}).with_shares({"a": 1, "b": 1}), "b") for name in ("home", "cart"))
    assert len(home) == pytest.approx(2000, abs=120)
    assert len(home & cart) == pytest.approx(1000, abs=100)

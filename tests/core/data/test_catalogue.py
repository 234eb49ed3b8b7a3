import pytest

from coawilda import Config, Interaction, Item
from coawilda.events import ItemDeletion, ItemPatch
from tests.support.library import NOW, did, fed, reloaded, shop, top

MODERATIONS = [ItemDeletion("bad"), ItemPatch("bad", hidden=True)]


def views(item_id, count):
    return [Interaction(f"guest{number}", item_id, NOW + number) for number in range(count)]


def junk(count):
    return [Interaction("bot", f"/page/{number}", NOW + number) for number in range(count)]


def test_only_posted_items_are_listed_and_events_on_others_are_counted():
    recommender = shop(*views("undefined", 30), *did("guest0", "view", "pan1", at=NOW + 60))
    lists = [top(recommender, "pan fan 1", 30), top(recommender, None, 30), recommender.trending(30).item_ids]
    assert not any("undefined" in item_ids for item_ids in [*lists, recommender.similar("pan1", 30).item_ids])
    assert (recommender.stats().items, recommender.stats().unknown_item_events) == (20, 30)
    recommender.add_item("undefined", "Now it is a product")
    assert recommender.trending(1).item_ids == ["undefined"]


@pytest.mark.parametrize("moderation", MODERATIONS)
def test_a_log_with_no_catalogue_is_listed_and_moderation_does_not_make_one(moderation):
    recommender = fed([*views("bad", 3), *views("a", 2), *views("b", 1), moderation])
    assert recommender.trending().item_ids == ["a", "b"]
    assert recommender.stats().unknown_item_events == 0


def test_junk_ids_evict_no_posted_item():
    recommender = shop(*junk(500), max_items=20)
    assert len(top(recommender, None, 30)) == recommender.stats().items == 20
    assert len(recommender.history("pan fan 0")) == 3


@pytest.mark.parametrize("is_posted", [True, False])
@pytest.mark.parametrize("ending", [*MODERATIONS, ItemPatch("bad", expires_at=NOW - 1)])
def test_a_late_view_revives_no_evicted_item(is_posted, ending):
    start = [Item("bad", timestamp=NOW)] if is_posted else views("bad", 1)
    newer = [Item(f"i{number}", timestamp=NOW) for number in range(40)] if is_posted else junk(40)
    recommender = reloaded(fed([*start, ending, *newer], Config(max_items=16)))
    assert recommender.item("bad") is None
    for _ in range(2):
        recommender.apply(views("bad", 9))
        assert "bad" not in recommender.trending(100).item_ids
        recommender.apply(junk(40))


def test_pages_never_overlap_across_an_eviction():
    recommender = fed([Item(f"i{number}", timestamp=NOW) for number in range(32)], Config(max_items=32))
    first = recommender.recommend(n=16)
    recommender.apply(Item(f"new{number}", timestamp=NOW) for number in range(32))
    recommender.apply(Item(item_id, timestamp=NOW) for item_id in first.item_ids)
    second = recommender.recommend(n=32, cursor=first.cursor)
    assert second.item_ids
    assert {item.item_id for item in recommender.items()[0]} - set(first.item_ids) == set(second.item_ids)


@pytest.mark.parametrize("is_evicted", [False, True])
@pytest.mark.parametrize("moderation", MODERATIONS)
def test_an_import_never_undoes_an_editor_but_posting_does(moderation, is_evicted):
    row = ItemPatch("bad", title="From the file", hidden=False, imported=True)
    others = [Item(f"i{number}") for number in range(40 if is_evicted else 1)]
    recommender = fed([row, moderation, *others, ItemDeletion("bad", imported=True), row], Config(max_items=16))
    assert "bad" not in top(recommender, None, 50)
    recommender.add_item("bad")
    assert "bad" in top(recommender, None, 50)


def test_an_import_keeps_the_fields_that_it_does_not_name_and_undoes_its_own_deletions():
    row = ItemPatch("a", title="From the file", imported=True)
    recommender = fed([row, ItemPatch("a", metadata='{"note":1}', attributes={"price": 3}), row])
    assert (recommender.item("a").metadata, recommender.item("a").attributes) == ('{"note":1}', {"price": 3})
    recommender.apply([ItemDeletion("a", imported=True)])
    assert top(recommender) == []
    recommender.apply([row])
    assert top(recommender) == ["a"]


def test_reranking_returns_every_candidate_that_may_be_shown_with_unknown_ones_last():
    events = [*did("ann", "view", "pan1", "unposted"), *did("ann", "dislike", "tent2")]
    recommender = shop(*events, ItemDeletion("pan3"), ItemPatch("pan4", hidden=True), ItemPatch("pan5", expires_at=1))
    candidates = ["new", "tent1", "unposted", "pan1", "pan2", "pan2", "tent2", "pan3", "pan4", "pan5"]
    ranked = top(recommender, "ann", None, candidates=candidates)
    assert (set(ranked[:2]), ranked[2:]) == ({"pan1", "pan2"}, ["tent1", "new", "unposted"])
    assert top(recommender, "ann", None, candidates=candidates, include_seen=False) == ["pan2", "tent1", "new"]

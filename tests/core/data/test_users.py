from coawilda import Config, Interaction, Recommender
from coawilda.events import UserMerge


def after(*events, **settings):
    recommender = Recommender(config=Config(**settings))
    for name in "abcdef":
        recommender.add_item(name)
    recommender.apply(events)
    return recommender


def did(item_id, kind, user_id="u", time=1.0):
    return Interaction(user_id, item_id, time, kind)


def test_an_impression_is_recorded_but_is_neither_seen_nor_liked():
    recommender = after(did("a", "impression"))
    assert (recommender.history("u"), recommender.exposure("u")) == ([], [("a", 1, 1.0)])
    assert "a" in recommender.recommend("u").item_ids
    assert not recommender.recommend("u").personalized
    assert recommender.trending() == after().trending()


def test_a_dislike_bars_an_item_until_something_stronger_than_a_view():
    events = [did("a", "view"), did("a", "Dislike"), did("a", "view")]
    assert "a" not in after(*events).recommend("u", include_seen=True).item_ids
    assert "a" in after(*events, did("a", "purchase")).recommend("u", include_seen=True).item_ids


def test_dislikes_make_nothing_popular():
    assert after(*(did("a", "dislike", f"u{n}") for n in range(20))).trending() == after().trending()


def test_a_purchase_outweighs_two_views_unless_weights_say_otherwise():
    background = [did("f", "view", f"w{n}", -1e7) for n in range(50)]
    events = [*background, did("a", "view", "x"), did("a", "view", "y"), did("b", "purchase", "z")]
    assert after(*events).trending(3, exclude="f").item_ids[:2] == ["b", "a"]
    assert after(*events, feedback={"purchase": 1}).trending(3, exclude="f").item_ids[:2] == ["a", "b"]


def test_a_flood_of_types_cannot_turn_a_dislike_into_a_liking():
    flood = [did("b", f"type-{number}") for number in range(4200)]
    assert "a" not in after(*flood, did("a", "DISLIKE")).recommend("u", include_seen=True).item_ids


def test_the_seen_list_outlasts_the_history():
    recommender = after(*(did(name, "view") for name in "abcde"), max_history=2)
    assert [event.item_id for event in recommender.history("u")] == ["d", "e"]
    assert recommender.recommend("u").item_ids == ["f"]


def test_a_merge_joins_histories_in_time_order_and_erases_the_source():
    recommender = after(
        did("a", "view", "u", 1), did("b", "view", "anon", 2), did("c", "view", "u", 3), did("a", "dislike", "anon", 4)
    )
    recommender.apply([UserMerge("u", "anon"), UserMerge("u", "u"), UserMerge("u", "nobody")])
    assert [event.item_id for event in recommender.history("u")] == ["a", "b", "c", "a"]
    assert recommender.history("anon") is None
    assert sorted(recommender.recommend("u", include_seen=True).item_ids) == list("bcdef")


def test_a_merge_into_a_new_id_keeps_the_list():
    recommender = after(did("a", "view", "anon"))
    before = recommender.recommend("anon")
    recommender.apply([UserMerge("u", "anon")])
    assert recommender.recommend("u") == before

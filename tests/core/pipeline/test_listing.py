import random

import pytest

from coawilda import Config, Interaction, Item, Recommender
from coawilda.events import ItemDeletion, ItemPatch
from tests.support.events import START, text_about

KINDS = {
    "user": lambda r, n, **options: r.recommend("u1", n, **options),
    "stranger": lambda r, n, **options: r.recommend("nobody", n, **options),
    "guest": lambda r, n, **options: r.recommend(None, n, recent_items=["i1"], **options),
    "similar": lambda r, n, **options: r.similar("i1", n, **options),
    "trending": lambda r, n, **options: r.trending(n, **options),
}
every_kind = pytest.mark.parametrize("make_list", KINDS.values(), ids=KINDS)


def site(items=80, config=None):
    """Item n is on subject n % 4, and user n reads only subject n % 4."""
    chance, recommender = random.Random(0), Recommender(config=config)
    recommender.apply(
        Item(f"i{n}", text=text_about(n, chance), categories=(f"c{n % 4}",), timestamp=START) for n in range(items)
    )
    for number in range(1200):
        user = chance.randrange(200)
        recommender.add_interaction(f"u{user}", f"i{4 * chance.randrange(15) + user % 4}", START + number)
    return recommender


def subjects(ranking):
    return [int(item_id[1:]) % 4 for item_id in ranking.item_ids]


@pytest.fixture(scope="module")
def large():
    recommender = site()
    recommender.apply(Item(f"bulk{n}", categories=("bulk",), timestamp=START + 2000) for n in range(100_000))
    recommender.apply(Item(f"rare{n}", categories=("rare", "bulk"), timestamp=0) for n in range(3))
    return recommender


@every_kind
def test_a_small_category_is_found_in_a_large_catalogue(large, make_list):
    assert sorted(make_list(large, 10, category=["rare"]).item_ids) == ["rare0", "rare1", "rare2"]


@every_kind
@pytest.mark.parametrize("n", [1, 10, 1000])
def test_filters_leave_a_large_catalogue_s_lists_full(large, make_list, n):
    found = make_list(large, n, category=["bulk", "rare"]).item_ids
    assert len(set(found)) == n
    assert not any(item_id.startswith("i") for item_id in found)
    assert len(set(make_list(large, n).item_ids)) == n
    few = make_list(large, n, exclude_category=["bulk", "c0", "c1", "c2"], exclude=["i3"])
    assert subjects(few) == [3] * min(n, 19)


@every_kind
def test_one_rule_of_eligibility_serves_every_list(make_list):
    recommender = site(config=Config(max_age_hours=24))
    recommender.apply(
        [
            ItemPatch("i0", hidden=True),
            ItemDeletion("i2"),
            Interaction("x", "i2", START + 1200),
            ItemPatch("i4", expires_at=START + 5000),
            ItemPatch("i6", timestamp=START - 2 * 86400),
        ]
    )
    missing = {f"i{n}" for n in range(0, 80, 2)} - set(make_list(recommender, 100, now=START + 6000).item_ids)
    assert missing == {"i0", "i2", "i4", "i6"}
    assert "i4" in make_list(recommender, 100).item_ids


def test_hiding_keeps_what_was_learned_and_only_posting_undoes_deletion():
    recommender = site()
    before = recommender.recommend("u1")
    top = before.item_ids[0]
    recommender.apply([ItemPatch(top, hidden=True), ItemPatch(top, hidden=False)])
    assert recommender.recommend("u1") == before
    recommender.apply([ItemDeletion(top), ItemPatch(top, title="Back?")])
    assert (recommender.item(top), recommender.stats().items) == (None, 79)
    recommender.add_item(top)
    assert top in recommender.recommend("u1", 100).item_ids


@every_kind
def test_pages_never_overlap_while_the_model_moves(make_list):
    recommender, chance = site(), random.Random(1)
    everything = set(make_list(recommender, 100).item_ids)
    pages = [make_list(recommender, 7)]
    while pages[-1].cursor:
        recommender.apply(Interaction(f"new{n}", f"i{chance.randrange(80)}") for n in range(30))
        pages.append(make_list(recommender, 7, cursor=pages[-1].cursor))
    assert sorted(item_id for page in pages for item_id in page.item_ids) == sorted(everything)


def test_a_guest_s_cart_shapes_their_list_and_is_left_out_of_it():
    ranking = site().recommend(None, 5, recent_items=["i2", "unknown", "i6"])
    assert ranking.personalized
    assert subjects(ranking) == [2] * 5
    assert not {"i2", "i6"} & set(ranking.item_ids)


def test_given_candidates_are_reranked_under_the_same_rule():
    recommender = site()
    had = recommender.seen("u1")[0]
    given = ["i60", "i61", "i61", "unknown", had]
    assert recommender.recommend("u1", candidates=given).item_ids == [had, "i61", "i60", "unknown"]
    assert recommender.recommend("u1", candidates=given, include_seen=False).item_ids == ["i61", "i60", "unknown"]
    assert recommender.recommend("u1", candidates=given, category="c0").item_ids == ["i60"]
    assert recommender.recommend("u1", candidates=[]).item_ids == []


@pytest.mark.parametrize("model", ["blend", "popularity"])
def test_similar_items_need_only_text(model):
    recommender = site(400, Config(model=model))
    assert subjects(recommender.similar("i399", 5)) == [3] * 5
    with pytest.raises(KeyError):
        recommender.similar("unknown")


def test_diversity_mixes_subjects_and_keeps_the_best_item_first():
    recommender = site()
    plain, diverse = recommender.recommend("u1", 6), recommender.recommend("u1", 6, diversity=0.7)
    assert len(set(subjects(plain))) == 1
    assert len(set(subjects(diverse))) >= 3
    assert diverse.item_ids[0] == plain.item_ids[0]


def test_reasons_add_up_to_the_score_and_name_the_true_cause():
    recommender = site()
    recommender.add_interaction("mixed", "i0")
    recommender.add_interaction("mixed", "i1")
    ranking = recommender.recommend("mixed", 100, explain=True)
    assert ranking.item_ids == recommender.recommend("mixed", 100).item_ids
    baselines = [score - sum(why.signals.values()) for score, why in zip(ranking.scores, ranking.reasons, strict=True)]
    assert baselines == pytest.approx([baselines[0]] * 78, abs=1e-3)
    for subject, reason in zip(subjects(ranking)[:10], ranking.reasons, strict=False):
        assert reason.because_of[0] == f"i{subject}"


def test_reasons_give_words_of_the_item_s_topic():
    recommender = site(400)
    ranking = recommender.recommend("u1", 1, explain=True)
    words = ranking.reasons[0].topic_words
    assert len(set(words) & set(recommender.item(ranking.item_ids[0]).text.split())) >= 3

from collections import Counter

import pytest

from coawilda.evaluation.simulation.news_site import NewsSite
from coawilda.evaluation.simulation.site import Site


class Even(Site):
    """Every item attracts alike."""

    def script(self):
        yield from ()

    def attraction(self, user_id, item_id):
        return 0.5


def test_visitors_read_from_the_top_and_may_leave():
    site = Even(0)
    clicks = Counter(item for user in range(4000) for item in site.clicks(str(user), "abc"))
    assert [clicks[item] / 4000 for item in "abc"] == pytest.approx([0.5, 0.4, 0.32], abs=0.03)


def test_an_item_that_is_passed_over_wears_out_and_none_is_clicked_twice():
    site = Even(0)
    clicks = [[bool(site.clicks(str(user), "a")) for _ in range(6)] for user in range(2000)]
    assert max(map(sum, clicks)) == 1
    assert sum(second for _, second, *_ in clicks) / 2000 == pytest.approx(0.5 * 0.2, abs=0.02)


def test_what_is_shown_changes_neither_the_script_nor_later_luck():
    idle, busy = NewsSite(3, visits=60), NewsSite(3, visits=60)
    for first, second in zip(idle.script(), busy.script(), strict=True):
        assert first == second
        idle.clicks("reader-1", [])
        busy.clicks("reader-1", ["article-1", "article-2"])
    shown = [f"article-{number}" for number in range(1, 41)]
    assert [idle.clicks(f"reader-{n}", shown) for n in range(2, 50)] == [
        busy.clicks(f"reader-{n}", shown) for n in range(2, 50)
    ]


def test_articles_suit_some_readers_and_go_stale():
    site = NewsSite()
    item_id = site.publish(0).item_id
    fresh = [site.attraction(f"reader-{number}", item_id) for number in range(1, 50)]
    assert max(fresh) > 10 * min(fresh) > 0
    for _ in range(300):
        site.publish(0)
    assert site.attraction("reader-1", item_id) < fresh[0] / 10
    assert site.attraction("reader-1", "not an article") == 0

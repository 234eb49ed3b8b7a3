from msgspec.structs import replace

from coawilda import Config, Interaction
from coawilda.datasets.generated import news_stream
from coawilda.datasets.stream import Stream
from coawilda.evaluation import Protocol, evaluate
from coawilda.evaluation.text import find_drifts
from coawilda.topics.episodes import WordChange
from coawilda_app.report import page, tables, terminal
from coawilda_app.report.headline import headline
from tests.support.browser import chromium
from tests.support.toy_models import Alike, Latest

MARKUP = '"></title></svg></style><img src=x><b>&amp;[bold]'


def test_the_page_stands_alone_marks_drifts_and_shows_text_as_text(tmp_path):
    stream = news_stream(items=600, users=40, interactions=1200)
    results = evaluate(stream, {MARKUP: Alike, "latest": Latest})
    drifts = find_drifts(stream, Config())
    drifts.episodes[:] = [replace(episode, rising_words=(WordChange(MARKUP, 0, 1),)) for episode in drifts.episodes]
    while_scoring = [episode for episode in drifts.episodes if episode.time >= results[0].test_set.tests["time"][0]]
    path = tmp_path / "report.html"
    page.write(path, page.ranking_page(results, drifts, MARKUP))

    with chromium() as launched:
        tab = launched.new_page(viewport={"width": 390, "height": 800})
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())

        assert requests == [path.as_uri()]
        assert tab.locator("img, b, script").count() == 0
        for place in ("td", ".bars span", ".legend li", "pre", ".words td"):
            assert any(MARKUP in text for text in tab.locator(place).all_text_contents())
        curve = tab.get_by_role("img", name="Recall@10")
        assert curve.locator("polyline").count() == 2
        assert curve.locator(".drift").count() == len(while_scoring) > 0
        first = drifts.episodes[0]
        _, began, detected, *_ = tab.locator(".words td").all_text_contents()
        assert began.endswith(f"document {first.began_document}")
        assert detected.endswith(f"document {first.document}")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        boxes = tab.locator("svg text, polyline, td").evaluate_all("all => all.map(it => it.getBoundingClientRect())")
        assert [box for box in boxes if box["left"] < 0 or box["right"] > 390] == []
        assert curve.locator("text").first.bounding_box()["height"] >= 12


def test_the_headline_names_a_winner_only_if_there_is_one():
    stream = news_stream(items=200, users=40, interactions=1500)
    latest, twin, chance = evaluate(stream, {"latest": Latest, "twin": Latest, "chance": "random"})
    assert headline([chance, latest]).startswith("latest ranks best of these")
    assert headline([latest, twin]).startswith("There is no clear difference between latest and twin. ")
    assert "between twin and latest, which lead the rest" in headline([chance, twin, latest])
    assert headline([chance]).startswith("chance had the user's next item")


def test_one_undated_miss_still_makes_a_page():
    stream = Stream.from_events([Interaction("ann", "a")])
    results = evaluate(stream, Alike, protocol=Protocol(start=0))
    text = page.ranking_page(results, find_drifts(stream, Config()), "")
    assert "No drift was detected" in text
    assert "nan" not in text


def test_a_terminal_shows_text_as_text(capsys):
    terminal.print_tables([tables.Table("Title", ["model"], [["[bold]a"], ["\x1b[2Jb"]])])
    shown = capsys.readouterr().out
    assert "[bold]a" in shown
    assert "\x1b[2J" not in shown

"""Finding items and users, and clicking through their lists."""

import re

from playwright.sync_api import expect

from tests.support.answers import ok
from tests.support.console import MARKUP, ODD_ID, enter, fits_the_screen, listed_titles, visit


def titles(service, path):
    return [item["title"] for item in ok(service.http.get(path, params={"metadata": True}))["items"]]


def test_finds_an_item_by_its_title_and_clicks_through_lists(page, shop):
    visit(page, shop, "items")
    results = page.locator("#results h3")
    expect(results).to_have_count(20)
    page.get_by_text("Show more").click()
    expect(results).to_have_count(30)
    page.fill("#search", "no such thing")
    expect(page.locator("#results")).to_contain_text("No title or id has")
    page.fill("#search", "GREEN tea ")
    expect(results).to_have_text(["Loose leaf tea, green"])

    results.get_by_role("link").click()
    expect(page.locator(".details")).to_contain_text("colourgreen")
    similar = titles(shop, "/similar/tea-0")
    expect(listed_titles(page)).to_have_text(similar)
    listed_titles(page).get_by_role("link").first.click()
    expect(page.locator("h1")).to_have_text(similar[0])
    page.go_back()
    page.go_back()
    expect(results).to_have_text(["Loose leaf tea, green"])


def test_a_users_list_has_reasons_in_plain_words(page, shop):
    visit(page, shop, "users")
    expect(page.locator("#list")).to_contain_text("The list for a new visitor")
    expect(page.locator("#examples a")).to_have_count(5)
    enter(page, "#user", "tea-fan-1 ")
    expect(page.locator("#list")).to_contain_text("A personal list for tea-fan-1")
    expect(listed_titles(page)).to_have_text(titles(shop, "/recommend/tea-fan-1"))
    expect(page.locator("#list")).to_contain_text("Ranked on")
    expect(page.locator("#history li")).to_have_count(4)

    expect(page.locator(".reasons .chip:not(.grey)")).to_have_count(10)
    first = page.locator(".reasons").first
    first.get_by_text("Why?").click()
    expect(first.locator(".bars li").first).to_contain_text("raises it")
    assert not re.search(r"covisits|topic-factor|[+-]\d\.\d", page.locator("#list").text_content())

    enter(page, "#user", "nobody")
    expect(page.locator("#list")).to_contain_text("Nothing personal shaped this list")
    expect(page.locator("#history")).to_contain_text("Nothing is stored for this id")
    visit(page, shop, "items?id=nothing")
    expect(page.locator("main")).to_contain_text("No item has the id")


def test_awkward_text_stays_text_and_fits_a_phone(page, service):
    named = {ODD_ID: MARKUP, "..": MARKUP, "long": "x" * 5000}
    fields = {"text": MARKUP, "categories": [MARKUP], "attributes": {MARKUP: MARKUP}}
    ok(service.http.post("/items", json=[{"item_id": key, "title": title, **fields} for key, title in named.items()]))
    user = ODD_ID + " "  # this id really ends in a space
    ok(service.http.post("/interactions", json={"user_id": user, "item_id": ODD_ID, "type": MARKUP}))
    page.set_viewport_size({"width": 320, "height": 640})

    def check():
        expect(page.locator("main :is(img, b:text-is('bold'))")).to_have_count(0)
        assert not re.search("NaN|undefined|null|Infinity|false", page.locator("main").inner_text())
        assert fits_the_screen(page)

    visit(page, service)
    expect(page.locator("#types bdi")).to_have_text([MARKUP])
    check()
    visit(page, service, "users")
    enter(page, "#user", user)
    expect(page.locator("#list")).to_contain_text("A personal list")
    assert sorted(listed_titles(page).locator("a").all_text_contents()) == [MARKUP, named["long"]]
    expect(page.locator("#history a")).to_have_text([MARKUP])
    check()
    listed_titles(page).get_by_text(MARKUP).click()
    expect(page.locator(".details dd").first).to_have_text("..")
    expect(listed_titles(page)).to_have_count(2)
    check()

"""Previewing and editing scenarios, and reading an A/B report."""

import pytest
from playwright.sync_api import expect

from tests.support.answers import ok
from tests.support.console import MARKUP, ODD_ID, enter, fits_the_screen, listed_titles, visit


def stored(shop, name):
    return ok(shop.http.get("/scenario", params={"name": name}))


def fill_condition(row, attribute, comparison, value):
    row.get_by_label("Attribute").fill(attribute)
    row.get_by_label("Comparison").select_option(label=comparison)
    row.get_by_label("Value").fill(value)


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_contain_text("Saved at")


def test_builds_previews_saves_and_deletes_a_scenario(page, shop):
    visit(page, shop, "scenarios")
    enter(page, "#name", ODD_ID)
    page.fill("#user", "tea-fan-1")
    filters, boosts, pins = (page.get_by_role("group", name=name) for name in ("Filter", "Boosts", "Pins"))

    filters.get_by_text("Add a condition").click()
    expect(page.locator("#list")).to_contain_text("Complete the rules")
    fill_condition(filters.locator(".condition"), "prise", "is at most", "20")
    expect(page.locator("#list .notice")).to_contain_text("prise")
    filters.get_by_label("Attribute").fill("price")
    filters.get_by_text("Add a condition").click()
    fill_condition(filters.locator(".condition").last, "size", "is any of", "0, 1")
    boosts.get_by_text("Add a boost").click()
    fill_condition(boosts.locator(".condition"), "categories", "is", "lamp")
    boosts.get_by_label("Factor").fill("50")
    pins.get_by_text("Add a pin").click()
    pins.get_by_label("Item").fill("bike white")
    expect(pins.locator("option")).to_have_attribute("value", "bike-2")
    pins.get_by_label("Item").fill("bike-0")
    expect(listed_titles(page).first).to_have_text("Folding city bike, green")
    expect(page.locator("#list .reasons").first).to_contain_text("Pinned")
    assert shop.http.get("/scenario", params={"name": ODD_ID}).status_code == 404

    save(page)
    assert stored(shop, ODD_ID)["options"] == {
        "filter": {"price": {"$lte": 20}, "size": {"$in": ["0", "1"]}},
        "boost": [{"filter": {"categories": "lamp"}, "factor": 50}],
        "pin": [{"item_id": "bike-0", "position": 1}],
    }
    served = ok(shop.http.get("/recommend/tea-fan-1", params={"scenario": ODD_ID, "metadata": True}))["items"]
    expect(listed_titles(page)).to_have_text([item["title"] for item in served])
    page.set_viewport_size({"width": 320, "height": 640})
    assert fits_the_screen(page)

    page.get_by_role("link", name="Scenarios").click()
    expect(page.locator("#scenarios")).to_contain_text("2 conditions · 1 boost · 1 pin")
    page.get_by_role("link", name=ODD_ID).click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Scenarios")
    assert shop.http.get("/scenario", params={"name": ODD_ID}).status_code == 404


@pytest.mark.parametrize(
    "condition",
    [
        {"$or": [{"price": 5}, {"colour": "red"}]},
        {"price": {"$not": {"$gt": 20}}},
        {"$and": [{"price": {"$gt": 5}}, {"price": {"$lt": 40}}, {"colour": {"$nin": ["red, white", "7"]}}]},
    ],
)
def test_an_edit_keeps_what_the_form_has_no_field_for(page, shop, condition):
    options = {"filter": condition, "diversity": 0.5}
    ok(shop.http.put("/scenarios/kept", json={"options": options}))
    visit(page, shop, "scenarios?name=kept")
    page.get_by_label("Length").fill("3")
    save(page)
    assert stored(shop, "kept")["options"] == options | {"n": 3}


def test_reads_a_report_and_changes_shares_without_ending_the_test(page, shop):
    variants = {MARKUP: {"share": 0.5}, "2": {"share": 0.5, "options": {"filter": {"price": {"$gt": 1, "$lt": 99}}}}}
    ok(shop.http.put("/scenarios/home", json={"variants": variants}))
    visit(page, shop, "scenarios?name=home")
    expect(page.locator("#report h3")).to_contain_text("No clear difference")

    events = []
    for number in range(600):
        answer = ok(shop.http.get(f"/recommend/visitor-{number}", params={"scenario": "home", "n": 2}))
        items = [item["item_id"] for item in answer["items"]]
        event = {"user_id": f"visitor-{number}", "recommendation_id": answer["recommendation_id"]}
        events.append(event | {"type": "impression", "item_ids": items})
        if number % 10 < (9 if answer["variant"] == "2" else 2):
            events.append(event | {"type": "purchase", "item_id": items[0], "value": 10})
    ok(shop.http.post("/interactions", json=events))
    report = ok(shop.http.get("/scenarios/home/report"))
    expect(page.locator("#report h3")).to_contain_text("2 is ahead on clicks")
    expect(page.locator("#report h3 q").last).to_have_text(MARKUP)
    users = page.locator("#report td[data-column=Users]").all_text_contents()
    assert sorted(map(int, users)) == sorted(variant["users"] for variant in report["variants"].values())
    page.set_viewport_size({"width": 320, "height": 640})
    assert fits_the_screen(page)

    for share, field in zip(("30", "70"), page.get_by_label("% of users").all(), strict=True):
        field.fill(share)
    save(page)
    after = ok(shop.http.get("/scenarios/home/report"))
    assert (after["baseline"], after["earlier"], after["variants"]["2"]["share"]) == (MARKUP, [], 0.7)

    variant = page.locator(".variant").last
    variant.get_by_text("What it does differently").click()
    variant.get_by_label("Ranked by").select_option("newest")
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.accept()))
    save(page)
    assert warnings == ["This ends the running A/B test. Save?"]
    expect(page.locator("#report summary")).to_contain_text("An earlier test")

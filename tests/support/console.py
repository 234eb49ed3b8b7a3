"""The console in a browser, and a generated shop for it to show."""

import random
import time

from playwright.sync_api import expect

from tests.support.answers import ok

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
ODD_ID = "a/../b?c#d 100% <i>müller"
KEYS = {"COAWILDA_READ_KEY": "only-reads", "COAWILDA_WRITE_KEY": "also-writes"}
GOODS = {"tea": "Loose leaf tea", "bike": "Folding city bike", "lamp": "Brass desk lamp"}
COLOURS = ("green", "black", "white", "red", "blue", "amber", "grey", "pink", "teal", "ivory")


def stock_shop(http):
    """Thirty items, and thirty customers who each keep to one kind of them."""
    items = [
        {
            "item_id": f"{kind}-{number}",
            "title": f"{title}, {colour}",
            "categories": [kind],
            "attributes": {"price": 5 * (number + 1), "colour": colour, "size": str(number % 3)},
            "timestamp": time.time() - 86400,
        }
        for kind, title in GOODS.items()
        for number, colour in enumerate(COLOURS)
    ]
    ok(http.post("/items", json=items))
    rng = random.Random(0)
    events = [
        {"user_id": f"{kind}-fan-{fan}", "item_id": f"{kind}-{number}", "type": rng.choice(["view", "purchase"])}
        for fan in range(10)
        for kind in GOODS
        for number in rng.sample(range(10), 4)
    ]
    ok(http.post("/interactions", json=events))


def visit(page, service, place=""):
    page.goto(f"{service.url}/dashboard#{place}")
    expect(page.locator("#status")).to_have_text("Live")


def enter(page, selector, text):
    page.fill(selector, text)
    page.press(selector, "Enter")


def tile(page, name):
    return page.locator("dl > div", has=page.get_by_text(name, exact=True)).locator("b")


def listed_titles(page):
    return page.locator("#list h3")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

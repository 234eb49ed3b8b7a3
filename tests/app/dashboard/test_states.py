"""A service that is empty, locked, away, restarted or behind a proxy."""

import re
import shutil

from playwright.sync_api import expect

from tests.support.answers import ok
from tests.support.console import KEYS, enter, listed_titles, stock_shop, tile, visit
from tests.support.nginx import Nginx
from tests.support.service import Service

READ_KEY, WRITE_KEY = KEYS.values()


def test_an_empty_service_says_what_to_do_next_and_its_advice_works(page, service):
    visit(page, service, "service")
    expect(page.locator("#weights")).to_contain_text("Nothing has been learned yet")
    visit(page, service)
    expect(page.locator("#tiles")).to_be_hidden()
    commands = page.locator("#steps pre").all_text_contents()
    for command in commands:
        url, body = re.fullmatch(r"curl (\S+)(?: -d '(.*)')?", command).groups()
        answer = ok(service.http.request("POST" if body else "GET", url, content=body))
    assert [item["item_id"] for item in answer["items"]] == ["pot"]
    expect(tile(page, "Items")).to_have_text("2")
    expect(page.locator("#steps pre")).to_have_count(0)


def test_asks_for_each_key_when_it_is_needed_and_keeps_them_out_of_urls(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    with Service(env=KEYS) as service:
        service.http.headers["x-api-key"] = WRITE_KEY
        stock_shop(service.http)
        page.goto(f"{service.url}/dashboard#users?id=tea-fan-1")
        expect(page.locator("#status")).to_have_text("Locked")
        enter(page, "#key", "a-wrong-one")
        expect(page.locator("#refusal")).to_have_text("The service refused that key.")
        expect(page.locator("main")).to_be_hidden()
        enter(page, "#key", READ_KEY)
        expect(listed_titles(page)).to_have_count(10)
        expect(page.locator("#history")).to_contain_text("needs the write key")

        visit(page, service, "items?id=tea-0")
        page.reload()  # the tab remembers the key
        page.get_by_text("Hide from every list").click()
        enter(page, "#key", "a-wrong-one")
        expect(page.locator("#refusal")).to_have_text("The service refused that key.")
        page.click("#cancel")
        assert not ok(service.http.get("/items/tea-0"))["hidden"]
        page.get_by_text("Hide from every list").click()
        enter(page, "#key", WRITE_KEY)
        expect(page.locator(".heading")).to_contain_text("Hidden")
        assert ok(service.http.get("/items/tea-0"))["hidden"]

        page.click("#forget")
        expect(page.locator("#status")).to_have_text("Locked")
    assert not any(key in url for url in urls for key in ("a-wrong-one", READ_KEY, WRITE_KEY))


def test_says_when_the_service_is_away_and_forgets_a_look_up_when_its_data_is_gone(page, service):
    stock_shop(service.http)
    visit(page, service, "users?id=tea-fan-1")
    expect(listed_titles(page)).to_have_count(10)
    service.kill()
    expect(page.locator("#status")).to_have_text("Offline")
    expect(page.locator("#trouble")).to_contain_text("These figures are from")

    shutil.rmtree(service.data_dir)
    service.env["COAWILDA_LIVE_QUALITY"] = "false"
    service.start()
    expect(page.locator("#list")).to_contain_text("There is nothing to recommend")
    expect(page.locator("#trouble")).to_be_hidden()

    stock_shop(service.http)
    visit(page, service)
    expect(page.locator("#quality")).to_contain_text("Live quality is turned off")


def test_says_when_the_store_is_down(page, redis_server):
    with Service("--redis-url", redis_server.url, "--model", "popularity") as service:
        visit(page, service, "service")
        expect(page.locator("#weights")).to_have_text("The popularity model blends no signals.")
        redis_server.kill()
        expect(page.locator("#status")).to_have_text("Store down")


def test_the_docs_and_the_console_work_behind_a_path_prefix_and_load_nothing_from_elsewhere(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    with Service(env=KEYS) as service, Nginx(service.url) as proxy:
        page.goto(f"{proxy.url}/docs")
        operation = page.locator(".opblock", has_text="/readyz")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text('"ready"')

        page.goto(f"{proxy.url}/")
        enter(page, "#key", READ_KEY)
        expect(page.locator("#steps pre").first).to_contain_text(f"curl {proxy.url}/items -H")
    assert [url for url in urls if not url.startswith((f"{proxy.url}/", "data:"))] == []

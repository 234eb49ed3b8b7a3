import pytest

from tests.support.browser import chromium
from tests.support.process import wait_until

START = """async (options) => {
  const { Coawilda } = await import("/client/index.js");
  window.errors = [];
  window.client = new Coawilda({ ...options, onError: (error) => errors.push(error.status) });
}"""
DRAW = """async ([n, height]) => {
  window.list = await client.recommend({ n });
  for (const { item_id } of list.items) {
    const link = document.body.appendChild(document.createElement("a"));
    Object.assign(link, { href: "next.html", innerHTML: "Tea <i data-coawilda-ignore>more</i>" });
    link.dataset.itemId = item_id;
    link.style = `display: block; height: ${height}px`;
  }
  window.stopWatching = client.watch(list, document.body);
  await new Promise((drawn) => new IntersectionObserver(() => setTimeout(drawn)).observe(document.body));
  return list;
}"""
STAY = """() => addEventListener("click", (event) => event.preventDefault())"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


class Tab:
    """A window 300 pixels high, with a client for one user. `posted` has the events that it has sent."""

    def __init__(self, page, shop, user):
        self.page, self.posted = page, []
        self.options = {"url": shop.url, "userId": user, "token": shop.token(user)}
        page.on("request", self._note)

    def _note(self, request):
        if request.method == "POST" and request.url.endswith("/interactions"):
            self.posted += request.post_data_json

    def start(self, **changes):
        self.page.evaluate(START, self.options | changes)

    def draw(self, n=9, height=100):
        drawn = self.page.evaluate(DRAW, [n, height])
        return [item["item_id"] for item in drawn["items"]], drawn["recommendation_id"]

    def wait_for_posts(self, count):
        wait_until(lambda: self.page.wait_for_timeout(50) or len(self.posted) >= count)
        self.page.evaluate("client.flush()")


@pytest.fixture
def tab(browser, site_port, shop, user):
    with browser.new_context(viewport={"width": 400, "height": 300}) as context:
        opened = Tab(context.new_page(), shop, user)
        opened.page.goto(f"http://127.0.0.1:{site_port}/")
        opened.start()
        yield opened


def test_only_items_that_stayed_in_view_are_shown_and_each_once_in_order(tab, shop, user):
    ids, list_id = tab.draw(n=12)
    tab.wait_for_posts(1)
    # Past the middle at speed, then up from the end.
    for top in (400, 900, 800):
        tab.page.evaluate("top => { scrollTo(0, top); return new Promise(requestAnimationFrame) }", top)
    tab.wait_for_posts(2)
    tab.page.evaluate("stopWatching(); scrollTo(0, 100); void client.watch(list, document.body)")
    tab.wait_for_posts(3)

    assert [row["item_ids"] for row in tab.posted] == [ids[:3], ids[8:11], [ids[3]]]
    assert {(row["type"], row["recommendation_id"]) for row in tab.posted} == {("impression", list_id)}
    assert shop.exposure(user) == dict.fromkeys(ids[:4] + ids[8:11], 1)


def test_an_item_larger_than_the_window_is_shown_and_an_invisible_one_is_not(tab):
    tab.page.add_style_tag(content="a:first-of-type { position: absolute; width: 100%; opacity: 0 }")
    ids, _ = tab.draw(n=3, height=2000)
    tab.wait_for_posts(1)
    assert [row["item_ids"] for row in tab.posted] == [[ids[1]]]


def test_a_click_follows_its_impression_names_its_list_and_changes_the_next(tab, shop, user):
    ids, list_id = tab.draw()
    tab.page.evaluate(STAY)
    tab.page.locator("a i").first.click()
    tab.page.locator("a").nth(2).click(button="right")
    tab.page.locator("a").nth(1).dblclick()
    after = tab.page.evaluate("client.recommend({ n: 100 })")

    assert [(row["type"], row.get("item_ids") or row["item_id"]) for row in tab.posted] == [
        ("impression", ids[:3]),
        ("click", ids[1]),
    ]
    assert {row["recommendation_id"] for row in tab.posted} == {list_id}
    assert shop.history(user) == [("click", ids[1])]
    assert ids[1] not in [item["item_id"] for item in after["items"]]


def test_the_middle_button_and_the_keyboard_click_too(tab, shop, user):
    ids, _ = tab.draw()
    tab.page.evaluate(STAY)
    tab.page.locator("a").first.dispatch_event("auxclick", {"button": 1})
    tab.page.locator("a").last.press("Enter")
    tab.page.evaluate("client.flush()")
    assert shop.history(user) == [("click", ids[0]), ("click", ids[-1])]


def test_a_click_that_leaves_the_page_arrives_and_counts_once(tab, shop, user):
    ids, _ = tab.draw()
    tab.page.locator("a").nth(2).click()
    tab.page.wait_for_url("**/next.html")
    wait_until(lambda: shop.history(user))
    tab.start()
    tab.page.evaluate("client.flush()")
    assert shop.history(user) == [("click", ids[2])]
    assert shop.exposure(user) == dict.fromkeys(ids[:3], 1)
    assert tab.page.evaluate("sessionStorage.length") == 0


def test_events_arrive_from_a_tab_that_is_closed(tab, shop, user):
    tab.draw()
    tab.page.evaluate("client.track({ item_id: 'item-1' })")
    tab.page.close(run_before_unload=True)
    assert wait_until(lambda: shop.history(user)) == [("view", "item-1")]


def test_what_a_page_could_not_send_is_sent_by_that_users_next_page(tab, shop, user):
    tab.start(token="expired")
    tab.page.evaluate("for (const n of [3, 1, 2]) client.track({ item_id: `item-${n}` })")
    tab.page.reload()
    tab.start(userId="another", token=shop.token("another"))
    tab.page.evaluate("client.flush()")
    assert shop.history(user) == shop.history("another") == []

    tab.start()
    assert wait_until(lambda: shop.history(user)) == [("view", "item-3"), ("view", "item-1"), ("view", "item-2")]


def test_events_wait_while_offline_even_with_storage_blocked(tab, shop, user):
    tab.page.evaluate("Object.defineProperty(window, 'sessionStorage', { get() { throw new Error('blocked') } }); 0")
    tab.start()
    tab.page.context.set_offline(True)
    with tab.page.expect_event("requestfailed"):
        tab.page.evaluate("client.track({ item_id: 'item-1' })")
    tab.page.context.set_offline(False)
    assert wait_until(lambda: shop.history(user)) == [("view", "item-1")]


def test_a_token_can_do_nothing_to_or_for_another_user(tab, shop, user):
    shop.http.post("/interactions", json={"user_id": "bob", "item_id": "item-5"}).raise_for_status()
    before = shop.export("bob")
    calls = [
        ["GET", "/recommend/bob"],
        ["GET", "/recommend?user_id=bob"],
        ["POST", "/recommend", {"user_id": "bob"}],
        ["POST", "/similar", {"user_id": "bob", "item_id": "item-1"}],
        ["POST", "/trending", {"user_id": "bob"}],
        ["POST", "/interactions", [{"item_id": "item-1"}, {"user_id": "bob", "item_id": "item-1"}]],
        ["POST", "/interactions", {"user_id": "bob", "type": "impression", "item_ids": ["item-1"]}],
        ["GET", "/users/bob"],
        ["GET", "/users"],
        ["POST", "/user/merge", {"user_id": user, "source_id": "bob"}],
        ["POST", "/items", {"item_id": "item-5", "hidden": True}],
        ["DELETE", "/users/bob"],
        ["DELETE", "/interactions?user_id=bob&item_id=item-5"],
    ]
    outcomes = tab.page.evaluate(
        "calls => Promise.all(calls.map((call) => client.request(...call).catch((error) => error.status)))", calls
    )
    # The browser does not even send a DELETE, because the preflight does not allow it.
    assert outcomes == [None if method == "DELETE" else 403 for method, *_ in calls]
    assert shop.export("bob") == before
    assert shop.export(user) == {}

    # Nor can it use up an event id that the other will need.
    tab.page.evaluate("client.track({ item_id: 'item-1', event_id: 'order-1' }); client.flush()")
    shop.http.post("/interactions", json={"user_id": "bob", "item_id": "item-6", "event_id": "order-1"})
    assert shop.history("bob") == [("view", "item-5"), ("view", "item-6")]


def test_a_page_of_another_origin_gets_nothing_and_a_key_is_refused(tab, site_port):
    tab.page.goto(f"http://localhost:{site_port}/")
    tab.start(timeoutSeconds=1)
    assert tab.page.evaluate("client.recommend().then(() => 'a list', () => 'refused')") == "refused"
    with pytest.raises(Exception, match="could read a key"):
        tab.start(key="write-key")

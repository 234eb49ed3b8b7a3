import json
import subprocess

from tests.support.javascript import CLIENT, ITEM_IDS, KEY, Shop
from tests.support.programs import required

# `posts` has each batch that was sent. `onAnswer` may stand in for the network, after the service has answered.
PRELUDE = """
import { Coawilda, ServiceError } from "coawilda";
const { url, key, token, userId } = JSON.parse(process.argv[1]);
const print = (...values) => console.log(JSON.stringify(values));
const posts = [];
let onAnswer = (response) => response;
const realFetch = fetch;
globalThis.fetch = async (address, options) => {
  if (address.endsWith("/interactions")) posts.push(JSON.parse(options.body));
  return onAnswer(await realFetch(address, options));
};
"""


def command(shop, user, program):
    given = json.dumps({"url": shop.url, "key": KEY, "token": shop.token(user), "userId": user})
    return [required("node"), "--input-type=module", "--eval", PRELUDE + program, given]


def run(shop, user, program):
    """What the program passed to `print`."""
    result = subprocess.run(command(shop, user, program), cwd=CLIENT, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout or "null")


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


def test_lists_take_options_and_reflect_what_was_just_tracked(shop, user):
    program = """
        const client = new Coawilda({ url: url + "/", token, userId, context: { device: "phone" } });
        client.track({ item_id: "a/b?c" });
        const own = await client.recommend({ n: 100 });
        print(own, await client.similar("..", { n: 3, metadata: true }), await client.trending({ n: 2 }), posts);
    """
    own, similar, trending, [[event]] = run(shop, user, program)
    assert sorted(ids(own)) == sorted(set(ITEM_IDS) - {"a/b?c"})
    assert own["user_id"] == user
    assert [item["title"] for item in similar["items"]] == ["Tea"] * 3
    assert len(ids(trending)) == 2
    assert event["context"] == {"device": "phone"}


def test_a_program_that_just_ends_sends_all_its_events_in_order_in_a_few_batches(shop, user):
    program = """
        const client = new Coawilda({ url, key });
        for (let n = 0; n < 500; n++) client.track({ user_id: userId, item_id: `sku-${n}`, type: "purchase" });
        process.on("exit", () => print(posts.length));
    """
    [batches] = run(shop, user, program)
    assert batches < 6
    assert shop.history(user) == [("purchase", f"sku-{number}") for number in range(500)]


def test_an_event_whose_answer_was_lost_counts_once(shop, user):
    program = """
        const faults = [() => Promise.reject(new TypeError("lost")), () => new Response("<html>", { status: 502 })];
        onAnswer = (response) => faults.shift()?.() ?? response;
        const client = new Coawilda({ url, token, userId });
        client.track({ item_id: "item-1" });
        await client.flush();
        print(posts.length);
    """
    assert run(shop, user, program) == [3]
    assert shop.history(user) == [("view", "item-1")]


def test_a_refused_event_is_reported_and_takes_no_other_with_it(shop, user):
    program = """
        const dropped = [];
        const onError = (error, event) => dropped.push([error.status, event.item_id.slice(0, 6)]);
        const client = new Coawilda({ url, token, userId, onError });
        client.track({ item_id: "item-1" });
        client.track({ item_id: "item-2", type: "purchase" });
        client.track({ item_id: "item-3", colour: "red" });
        client.track({ item_id: "x".repeat(70_000) });
        client.track({ item_id: "item-4" });
        await client.close();
        print(...dropped);
    """
    assert run(shop, user, program) == [[403, "item-2"], [422, "item-3"], [413, "xxxxxx"]]
    assert shop.history(user) == [("view", "item-1"), ("view", "item-4")]


def test_a_token_is_fetched_once_and_again_when_it_fails_or_is_refused(shop, user):
    program = """
        const sources = [() => Promise.reject(new Error("down")), () => "stale", () => token, () => "spare"];
        const client = new Coawilda({ url, userId, token: () => sources.shift()() });
        const lists = await Promise.all([client.recommend(), client.trending(), client.similar("..")]);
        print(lists.map((list) => list.items.length), sources.length);
    """
    assert run(shop, user, program) == [[10, 10, 10], 1]


def test_errors_name_their_cause(shop, user):
    program = """
        const hanging = new Coawilda({ url, userId, token: () => new Promise(() => {}), timeoutSeconds: 0.1 });
        const running = setInterval(() => {}, 1000);
        const calls = [
          () => new Coawilda({ url, key }).recommend({ n: 0 }),
          () => new Coawilda({ url, key: "wrong" }).trending(),
          () => new Coawilda({ url, key }).track({ item_id: "item-1" }),
          () => new Coawilda({ url, token }),
          () => hanging.recommend(),
        ];
        const errors = await Promise.all(calls.map((call) => Promise.resolve().then(call).catch((error) => error)));
        clearInterval(running);
        print(errors.map((error) => (error instanceof ServiceError ? error.code : error.name)), errors[0].details);
    """
    names, [detail] = run(shop, user, program)
    assert names == ["invalid", "unauthorized", "TypeError", "TypeError", "TimeoutError"]
    assert detail["field"] == "n"


def test_other_routes_can_be_called_with_a_key(shop, user):
    program = """print(await new Coawilda({ url, key }).request("GET", "/items/item-1"));"""
    assert run(shop, user, program)[0]["title"] == "Tea"


def test_events_outlast_a_restart_of_the_service_and_wait_their_turn_past_the_rate(user):
    program = """
        const statuses = [];
        onAnswer = (response) => (statuses.push(response.status), response);
        const client = new Coawilda({ url, token, userId, onError() {} });
        for (let n = 0; n < 610; n++) client.track({ item_id: "item-1" });
        console.log("queued");
        while (await client.flush().catch(() => true));
        print(...statuses);
    """
    with Shop() as shop:
        shop.kill()
        with subprocess.Popen(command(shop, user, program), cwd=CLIENT, stdout=subprocess.PIPE, text=True) as node:
            try:
                assert node.stdout.readline() == "queued\n"
                shop.start()
                statuses = json.loads(node.communicate(timeout=120)[0])
            finally:
                node.kill()
        assert statuses.count(429) <= 2
        assert len(shop.history(user)) == 610

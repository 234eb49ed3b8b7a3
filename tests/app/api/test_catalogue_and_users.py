import json
from urllib.parse import quote

import pytest

from tests.support.answers import listed, named, ok, refusal


@pytest.mark.parametrize(
    "given", ["a/b", "x+y z", "100%", "%2F", "müller", "007", "a/merge", "/", "?#&=", "a\nb", 2**63 + 1, -5]
)
def test_ids_are_unchanged_in_bodies_paths_and_queries(http, tag, given):
    text, path = str(given), quote(str(given), safe="")
    ok(http.post("/items", json=[{"item_id": name, "categories": [tag]} for name in (given, tag)]))
    ok(http.patch(f"/items/{path}", json={"title": "new"}))
    assert ok(http.get(f"/items/{path}"))["item_id"] == text
    assert listed(http.get(f"/similar/{path}?category={tag}")) == [tag]
    assert listed(http.get("/trending", params={"category": tag, "exclude": text})) == [tag]

    ok(http.post("/interactions", json={"user_id": tag, "item_id": tag}))
    ok(http.post(f"/users/{path}/merge", json={"source_id": tag}))
    answer = ok(http.get(f"/recommend/{path}?category={tag}"))
    assert (answer["user_id"], [entry["item_id"] for entry in answer["items"]]) == (text, [text])
    assert ok(http.get(f"/users/{path}"))["user_id"] == text

    for kind in ("users", "items"):
        ok(http.delete(f"/{kind}/{path}"))
        refusal(http.get(f"/{kind}/{path}"), 404)


@pytest.mark.parametrize("path", ["/users/{}/", "/users//{}", "/users/x/{}", "/users/{}/x", "/users/", "/items/{}/"])
def test_a_stray_slash_never_succeeds(http, tag, path):
    ok(http.post("/interactions", json={"user_id": tag, "item_id": tag}))
    for method in ("GET", "DELETE"):
        assert "slash" in refusal(http.request(method, path.format(tag)), 404)["message"]
    refusal(http.get(f"/recommend/{tag}/"), 404)
    refusal(http.delete(f"/user/?user_id={tag}"), 404)
    ok(http.get(f"/users/{tag}"))


def test_ids_travel_in_the_query_or_the_body(http, tag):
    name = f"https://site.test/{tag}/../a?b=1&c"
    item, user = {"item_id": name}, {"user_id": name}
    ok(http.post("/items", json=[{"item_id": given, "categories": [tag]} for given in (name, tag)]))
    ok(http.patch("/item", params=item, json={"title": "new"}))
    assert ok(http.get("/item", params=item))["title"] == "new"
    ok(http.post("/interactions", json={"user_id": tag, "item_id": name}))
    ok(http.post("/user/merge", json=user | {"source_id": tag}))
    for path, given in (("/recommend", user), ("/similar", item), ("/trending", user)):
        options = given | {"category": [tag]}
        assert listed(http.get(path, params=options)) == listed(http.post(path, json=options)) == [tag]
    for path, given in (("/user", user), ("/item", item)):
        assert named(http.delete(path)) == [(None, *given)]
        ok(http.get(path, params=given))
        ok(http.delete(path, params=given))
        refusal(http.get(path, params=given), 404)


def test_many_items_change_and_go_in_one_request(http, tag):
    first, second, unknown = (f"{tag}-{number}" for number in range(3))
    ok(http.post("/items", json=[{"item_id": name, "title": "old", "text": "kept"} for name in (first, second)]))
    ok(http.patch("/items", json=[{"item_id": name, "title": name} for name in (first, second, unknown)]))
    for name in (first, second):
        assert {"title": name, "text": "kept"}.items() <= ok(http.get(f"/items/{name}")).items()
    assert named(http.post("/items/delete", json=[{"item_id": first}, {}])) == [(1, "item_id")]
    ok(http.get(f"/items/{first}"))
    ok(http.post("/items/delete", json=[{"item_id": first}, {"item_id": second}]))
    for name in (first, second, unknown):
        refusal(http.get(f"/items/{name}"), 404)


@pytest.mark.parametrize("name", ["import", "delete"])
def test_an_id_may_be_a_routes_name(http, name):
    ok(http.post("/items", json={"item_id": name}))
    assert ok(http.get(f"/items/{name}"))["item_id"] == name


def test_an_encoded_slash_is_never_part_of_the_route(http):
    response = http.post("/users/a%2Fmerge", json={"source_id": "b"})
    refusal(response, 405)
    assert response.headers["allow"] == "DELETE, GET, HEAD"


def test_bad_ids_in_paths(http):
    assert named(http.get("/recommend/m%FCller")) == [(None, "user_id")]
    assert named(http.delete("/items/" + "x" * 3000)) == [(None, "item_id")]


def test_a_patch_changes_only_what_it_names(http, tag):
    item = {"item_id": tag, "title": "t", "text": "x", "categories": [7], "timestamp": 5, "metadata": {"a": 1}}
    ok(http.post("/items", json=item | {"expires_at": 9}))
    ok(http.patch(f"/items/{tag}", json={"hidden": True, "text": None, "expires_at": None, "timestamp": None}))
    expected = item | {"categories": ["7"], "hidden": True, "text": "", "expires_at": None, "attributes": {}}
    assert ok(http.get(f"/items/{tag}")) == expected

    ok(http.post("/items", json=expected))
    assert ok(http.get(f"/items/{tag}")) == expected


def test_a_deleted_item_comes_back_only_by_being_posted(http, tag):
    ok(http.post("/items", json={"item_id": tag}))
    for _ in range(2):
        ok(http.delete(f"/items/{tag}"))
    ok(http.post("/interactions", json={"user_id": tag, "item_id": tag}))
    refusal(http.patch(f"/items/{tag}", json={"hidden": False}), 404)
    refusal(http.get(f"/similar/{tag}"), 404)
    ok(http.post("/items", json={"item_id": tag}))
    ok(http.get(f"/items/{tag}"))


def test_a_merge_moves_the_history(http, tag):
    rows = [
        {"user_id": f"{tag}-guest", "item_id": "a", "timestamp": 1, "type": "cart"},
        {"user_id": tag, "item_id": "b", "timestamp": 2},
    ]
    ok(http.post("/interactions", json=rows))
    for _ in range(2):
        ok(http.post(f"/users/{tag}/merge", json={"source_id": f"{tag}-guest"}))
    export = ok(http.get(f"/users/{tag}"))
    assert export["interactions"] == [
        {"item_id": "a", "timestamp": 1, "type": "cart"},
        {"item_id": "b", "timestamp": 2, "type": "view"},
    ]
    assert sorted(export["seen"]) == ["a", "b"]
    refusal(http.get(f"/users/{tag}-guest"), 404)
    assert named(http.post(f"/users/{tag}/merge", json={"source_id": tag})) == [(None, "source_id")]


def test_a_patch_changes_only_the_attributes_that_it_names(http, tag):
    ok(http.post("/items", json={"item_id": tag, "attributes": {"price": 3.5, "sale": True, "sizes": ["S"]}}))
    ok(http.patch(f"/items/{tag}", json={"attributes": {"price": 2, "sale": None}}))
    assert ok(http.get(f"/items/{tag}"))["attributes"] == {"price": 2, "sizes": ["S"]}
    ok(http.patch(f"/items/{tag}", json={"attributes": None}))
    assert ok(http.get(f"/items/{tag}"))["attributes"] == {}


def test_the_lists_of_an_item_hold_only_so_many_strings_together(http, tag):
    full = {f"{tag}{number}": ["a"] * 1000 for number in range(50)}
    ok(http.post("/items", json={"item_id": tag, "attributes": full}))
    assert named(http.patch(f"/items/{tag}", json={"attributes": {tag: ["a"]}})) == [(None, "attributes")]
    assert named(http.post("/items", json={"item_id": tag, "attributes": full | {tag: ["a"]}})) == [(0, "attributes")]


def test_patches_cannot_add_up_to_too_many_attributes(http, tag):
    first, second = ({"attributes": {f"{tag}{part}{n}": 1 for n in range(300)}} for part in "ab")
    ok(http.post("/items", json={"item_id": tag}))
    assert named(http.patch("/items", json=[first | {"item_id": tag}, second | {"item_id": tag}])) == [
        (1, "attributes")
    ]
    ok(http.patch(f"/items/{tag}", json=first))
    assert named(http.patch(f"/items/{tag}", json=second)) == [(None, "attributes")]
    assert ok(http.get(f"/items/{tag}"))["attributes"] == first["attributes"]


def test_an_import_leaves_editors_work_alone(http, tag):
    hidden, deleted, lapsed, new = names = [f"{tag}-{number}" for number in range(4)]
    ok(http.post("/items", json=[{"item_id": name, "text": "kept"} for name in names[:3]]))
    ok(http.patch(f"/items/{hidden}", json={"hidden": True}))
    ok(http.post("/items/delete", json=[{"item_id": deleted}, {"item_id": lapsed, "imported": True}]))
    ok(http.post("/items/import", json=[{"item_id": name, "title": "fed", "hidden": False} for name in names]))
    items = ok(http.get(f"/items?q={tag}"))["items"]
    assert sorted((item["item_id"], item["title"], item["text"], item["hidden"]) for item in items) == [
        (hidden, "fed", "kept", True),
        (lapsed, "fed", "", False),
        (new, "fed", "", False),
    ]


def pages(http, path, **query):
    answers = [ok(http.get(path, params=query))]
    while answers[-1]["cursor"] is not None:
        answers.append(ok(http.get(path, params=query | {"cursor": answers[-1]["cursor"]})))
    return [answer[path[1:]] for answer in answers]


def test_paging_through_the_catalogue_and_a_search_of_it(http, tag):
    rows = [
        {"item_id": f"{tag}-{n}", "title": "Tea" if n % 100 else "Große Kanne", "attributes": {tag: n}, "hidden": True}
        for n in range(2500)
    ]
    ok(http.post("/items", json=rows))

    def found(**query):
        return sorted(item["attributes"][tag] for page in pages(http, "/items", **query) for item in page)

    assert found(n=1100, filter=json.dumps({tag: {"$gte": 0}})) == list(range(2500))
    assert found(n=7, q=f"kanne GROSSE {tag}") == list(range(0, 2500, 100))
    assert found(q="kanne", filter=json.dumps({tag: {"$lt": 150}})) == [0, 100]
    for path in ("/items", "/users"):
        assert "cursor" in refusal(http.get(f"{path}?cursor=nonsense"), 422)["message"]


def test_a_page_of_large_items_ends_early(http, tag):
    ok(http.post("/items", json=[{"item_id": f"{tag}-{n}", "metadata": {"a": "x" * 60_000}} for n in range(100)]))
    first, *others = pages(http, "/items", q=tag)
    assert len(first) < 100 == len({item["item_id"] for page in (first, *others) for item in page})


def test_paging_through_the_users(http, tag):
    names = {f"{tag}-{number}" for number in range(30)}
    ok(http.post("/interactions", json=[{"user_id": name, "item_id": "a"} for name in names]))
    users = [user for page in pages(http, "/users", n=7) for user in page]
    assert names <= set(users)
    assert len(set(users)) == len(users) == ok(http.get("/stats"))["users"]


def test_an_export_has_ratings_and_exposure(http, tag):
    liked, shown = f"{tag}-liked", f"{tag}-shown"
    ok(http.post("/items", json=[{"item_id": liked}, {"item_id": shown}]))
    rated = {"item_id": liked, "type": "rate", "rating": 4.5}
    rows = [rated, {"type": "impression", "item_ids": [shown]}]
    ok(http.post("/interactions", json=[row | {"user_id": tag} for row in rows]))
    export = ok(http.get(f"/users/{tag}"))
    assert rated.items() <= export["interactions"][0].items()
    assert [(entry["item_id"], entry["times_shown"]) for entry in export["exposure"]] == [(shown, 1)]

    ok(http.delete("/interactions", params={"user_id": tag, "item_id": liked}))
    export = ok(http.get(f"/users/{tag}"))
    assert (export["interactions"], export["seen"], len(export["exposure"])) == ([], [], 1)


def test_a_rating_off_the_scale_names_the_setting(http):
    error = refusal(http.post("/interactions", json={"user_id": 1, "item_id": 1, "rating": 8}), 422)
    assert error["message"].startswith("row 0: rating: 8 is outside the scale, 1 to 5; the `rating_scale` setting")

from tests.support.answers import listed, ok, refusal


def test_a_scenario_is_stored_used_and_deleted(http, tag):
    ok(http.post("/items", json=[{"item_id": f"{tag}-{n}", "title": "Tea", "categories": [tag]} for n in range(5)]))
    options = {"category": [tag], "n": 3, "metadata": True}
    ok(http.put(f"/scenarios/{tag}", json={"options": options}))
    stored = ok(http.get("/scenario", params={"name": tag}))
    assert stored == {"name": tag, "options": options, "variants": {}}
    ok(http.put("/scenario", params={"name": tag}, json=stored))
    assert stored in ok(http.get("/scenarios"))["scenarios"]

    answer = ok(http.get(f"/recommend/ada?scenario={tag}"))
    assert ([entry["title"] for entry in answer["items"]], "variant" in answer) == (["Tea"] * 3, False)
    assert len(listed(http.get(f"/trending?scenario={tag}&n=4"))) == 4
    assert len(listed(http.post("/trending", json={"scenario": tag, "n": None, "distinct": ""}))) == 3

    for _ in range(2):
        ok(http.delete(f"/scenarios/{tag}"))
    for path in (f"/scenarios/{tag}", f"/scenarios/{tag}/report"):
        refusal(http.get(path), 404)
    assert tag in refusal(http.get(f"/recommend/ada?scenario={tag}"), 422)["message"]


def test_a_bad_scenario_is_not_stored(http, tag):
    for body, cause in (({"options": {"colour": 1}}, "colour"), ({"variants": {"a": {"share": 0.4}}}, "share")):
        assert cause in refusal(http.put(f"/scenarios/{tag}", json=body), 422)["message"]
    refusal(http.get(f"/scenarios/{tag}"), 404)


def test_clicks_reach_the_report_through_the_recommendation_id(http, tag):
    ok(http.post("/items", json={"item_id": tag}))
    variants = {"ours": {"share": 0.5}, "theirs": {"share": 0.5, "options": {"ranker": "external"}}}
    ok(http.put(f"/scenarios/{tag}", json={"variants": variants}))
    users = [f"{tag}-{number}" for number in range(40)]
    lists = ok(http.post("/recommend/batch", json={"user_ids": users, "scenario": tag}))["lists"]
    for answer in lists:
        row = {"item_id": tag, "user_id": answer["user_id"], "recommendation_id": answer["recommendation_id"]}
        types = ["impression", "click"] if answer["variant"] == "ours" else ["impression"]
        ok(http.post("/interactions", json=[row | {"type": name} for name in types]))
    ours = sum(answer["variant"] == "ours" for answer in lists)
    report = ok(http.get(f"/scenarios/{tag}/report"))["variants"]
    assert {name: (side["users"], side["clicks"]) for name, side in report.items()} == {
        "ours": (ours, ours),
        "theirs": (40 - ours, 0),
    }

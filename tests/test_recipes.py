"""Runs each section of docs/recipes.md as it is written, against a real service."""

import csv
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import required
from tests.support.service import COAWILDA, environment

PAGE = (Path(__file__).parent.parent / "docs" / "recipes.md").read_text()
SCRIPTS = {
    section.split("\n")[0]: "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    for section in PAGE.split("\n## ")[1:]
}
PREAMBLE = f"""
set -euo pipefail
curl() {{ command curl --silent --show-error --fail-with-body --noproxy '*' --write-out '\\n' "$@"; }}
coawilda() {{ {shlex.join(COAWILDA)} "$@" >&2; }}
"""


@pytest.fixture
def follow(service, tmp_path):
    """Runs a recipe on the page's catalogue, and returns the answers that are not receipts."""
    required("curl")
    required("jq")

    def run(title):
        script = PREAMBLE + SCRIPTS["The catalogue"] + SCRIPTS[title]
        env = environment({"URL": service.url})
        done = subprocess.run(["bash", "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return [answer for answer in map(json.loads, done.stdout.splitlines()) if "accepted" not in answer]

    return run


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


def test_every_recipe_has_a_test():
    names = {"test_" + re.sub(r"\W+", "_", title.lower()) for title in SCRIPTS if title != "The catalogue"}
    assert len(names) == 9
    assert names <= globals().keys()


def test_front_page(follow, service):
    listed = ids(follow("Front page")[-1])
    assert listed[1] == "gift-card"
    assert sorted(name.split("-")[0] for name in listed) == ["gift", "matcha", "mug"]
    assert service.http.get("/users/ada").json()["interactions"][-1]["item_id"] == listed[0]


def test_read_next(follow):
    assert ids(follow("Read next")[-1]) == ["prices", "ferry"]


def test_product_page(follow, service):
    assert set(ids(follow("Product page")[0])) == {"sencha", "matcha", "pot", "gift-card"}
    assert "pot" not in ids(service.http.post("/recommend", json={"filter": {"stock": {"$gt": 0}}}).json())


def test_cart(follow):
    assert ids(follow("Cart")[-1]) in (["mug-red"], ["mug-blue"])


def test_buy_again(follow):
    assert ids(follow("Buy again")[-1]) == ["sencha"]


def test_category_page(follow):
    first, second = follow("Category page")[-2:]
    assert set(ids(first)) == {"sencha", "matcha"}
    assert (ids(second), second["cursor"]) == (["assam"], None)


def test_weekly_e_mail(follow, tmp_path):
    follow("Weekly e-mail")
    rows = list(csv.DictReader((tmp_path / "lists.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(row["item_id"].split("-")[0] for row in rows) == ["gift", "mug", "pot"]
    assert all(row["user_id"] == "ada" and row["title"] and row["recommendation_id"] for row in rows)


def test_nightly_sync(follow, service):
    follow("Nightly sync")
    wanted = {"category": ["tea"], "filter": {"stock": {"$gt": 0}, "price": {"$lte": 20}}}
    assert set(ids(service.http.post("/recommend", json=wanted).json())) == {"sencha", "matcha", "assam", "oolong"}
    assert service.http.get("/items/pot").status_code == 404


def test_a_b_test(follow, service):
    report = follow("A/B test")[-1]
    assert sum(variant["users"] for variant in report["variants"].values()) == 6
    for variant in report["variants"].values():
        assert variant["users"] == variant["lists"] == variant["clicks"] == variant["conversions"]["purchase"] > 0
        assert variant["value"] == 10 * variant["users"]
    service.stop()
    service.start()
    assert service.http.get("/scenarios/trial/report").json() == report

import csv
import json

import duckdb
import pytest

from coawilda.events import Interaction, Item
from coawilda_app.client import Client
from coawilda_app.replay.lists import USERS_AT_ONCE
from tests.support.service import Service, run_command

USERS = ["=1+1", "007", 'a,"b"\nc', *(f"u{number}" for number in range(4 * USERS_AT_ONCE))]
CHEAP = {"price": {"$lt": 5}}


@pytest.fixture(scope="module")
def shop():
    with Service() as service, Client(service.url) as client:
        client.add_items(Item(f"i{n}", f"@mug {n}", categories=("home",), attributes={"price": n}) for n in range(9))
        client.add_interactions(Interaction(user, f"i{number % 9}") for number, user in enumerate(USERS))
        yield service


def recommend(shop, output, *flags):
    return run_command("recommend", "--url", shop.url, "--output", output, *flags)


def test_every_user_gets_the_list_that_the_api_gives(shop, tmp_path):
    done = recommend(shop, tmp_path / "all.jsonl", "--all-users", "-n", 3, "--filter", json.dumps(CHEAP))
    assert f"{len(USERS):,} users" in done.stdout
    lists = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text().splitlines()]
    assert sorted(answer["user_id"] for answer in lists) == sorted(USERS)
    with Client(shop.url) as client:
        for answer in lists[::200]:
            expected = client.recommend(answer["user_id"], 3, filter=CHEAP).item_ids
            assert [item["item_id"] for item in answer["items"]] == expected


def test_text_stays_text_in_a_spreadsheet_and_exact_in_parquet(shop, tmp_path):
    flags = ["--metadata", "--explain", "-n", 1, *(part for user in USERS[:3] for part in ("--user", user))]
    recommend(shop, tmp_path / "some.csv", *flags)
    with (tmp_path / "some.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["user_id"] for row in rows] == ["'=1+1", "'007", USERS[2]]
    assert all(row["title"].startswith("'@mug") and row["categories"] == '["home"]' for row in rows)

    recommend(shop, tmp_path / "some.parquet", *flags)
    table = duckdb.read_parquet(str(tmp_path / "some.parquet")).select("user_id, rank, item_id, categories")
    assert table.fetchall() == [(user, 1, row["item_id"], ["home"]) for user, row in zip(USERS, rows, strict=False)]


@pytest.mark.parametrize(
    ("flags", "message"), [(["--filter", "{"], "--filter is not valid JSON"), (["--scenario", "none"], "scenario")]
)
def test_a_mistake_leaves_the_last_file_alone(shop, tmp_path, flags, message):
    (output := tmp_path / "lists.csv").write_text("last week")
    failed = recommend(shop, output, "--all-users", *flags)
    assert (failed.returncode, message in failed.stderr) == (1, True)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(output, "last week")]

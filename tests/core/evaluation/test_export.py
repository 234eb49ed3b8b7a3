import csv
import json

import pytest

from coawilda import Interaction
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.evaluation import evaluate, write_ranks
from tests.support.toy_models import Alike

SAFE = ["ann", "42", "0", "müller", 'a,b\n"c"', "a;=1+1", "maria"]
AT_RISK = [
    "=1+1",
    "+1",
    "-884529878129942",
    "@SUM(A1)",
    "\t=1",
    "007",
    "1e5",
    "9007199254740993",
    "3/4",
    "TRUE",
    "SEPT2",
    "'x",
]


@pytest.fixture(scope="module")
def results():
    events = [Interaction("first", "a")] * (len(SAFE) + len(AT_RISK)) + [
        Interaction(name, name) for name in SAFE + AT_RISK
    ]
    return evaluate(Stream.from_events(events), {"alike": Alike})


def test_a_spreadsheet_takes_ids_as_text(results, tmp_path):
    write_ranks(results, tmp_path / "ranks.csv")
    with (tmp_path / "ranks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for column in ("user_id", "item_id"):
        assert [row[column] for row in rows] == SAFE + [f"'{name}" for name in AT_RISK]


def test_json_lines_hold_ids_exactly(results, tmp_path):
    write_ranks(results, tmp_path / "ranks.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "ranks.jsonl").read_text().splitlines()]
    assert [row["user_id"] for row in rows] == SAFE + AT_RISK
    assert rows[0] == {
        "model": "alike",
        "position": len(rows),
        "timestamp": None,
        "user_id": "ann",
        "item_id": "ann",
        "new_user": True,
        "new_item": True,
        "rank": None,
        "full_rank": None,
    }


def test_another_format_is_refused(results, tmp_path):
    with pytest.raises(InputError, match=r"\.csv or \.jsonl"):
        write_ranks(results, tmp_path / "ranks.xlsx")

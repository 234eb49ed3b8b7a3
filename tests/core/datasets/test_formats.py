import gzip
import json

import duckdb
import numpy as np
import pandas as pd
import pytest

from coawilda.datasets import database
from coawilda.datasets.reader import read_stream
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item

FRAME = pd.DataFrame(
    {
        "CustomerID": [17850, None, 12],
        "item_id": [2**63 - 1, 2, 3],
        "timestamp": pd.to_datetime(["2024-01-02T01:00+01:00", "2024-01-03T01:00+01:00", "2024-01-01T01:00+01:00"]),
    }
)
EXPECTED = [Interaction("12", "3", 1704067200), Interaction("17850", str(2**63 - 1), 1704153600)]


def test_a_frame_whose_ids_became_floats():
    stream = Stream.from_frames(FRAME)
    assert list(stream) == EXPECTED
    assert "skipped 1 row with no user id" in stream.describe()


def test_parquet_as_a_file_gzipped_or_in_parts(tmp_path, write):
    path = tmp_path / "it's [1]" / "part.parquet"
    path.parent.mkdir()
    with duckdb.connect() as connection:
        connection.from_df(FRAME).write_parquet(str(path))
    for source in (path, path.parent, write("log.parquet.gz", gzip.compress(path.read_bytes()))):
        assert list(read_stream(interactions=source)) == EXPECTED


@pytest.mark.parametrize("lines", [True, False])
def test_json_from_pandas(read, lines):
    assert list(read(FRAME.to_json(orient="records", lines=lines, date_format="iso"), "log.json")) == EXPECTED


@pytest.mark.parametrize("ids", [np.array([2.0**60]), np.array([2.0**25], np.float32)])
def test_ids_that_lost_digits_are_refused(ids):
    with pytest.raises(InputError, match="'user' holds ids as floats too large"):
        Stream.from_frames(pd.DataFrame({"user": ids, "item": "a"}))


def test_one_name_among_many_integer_ids():
    ids = [*range(5001), "85123A", *range(5000)]
    stream = Stream.from_frames(pd.DataFrame({"user": "u", "item": ids}))
    assert [event.item_id for event in stream] == list(map(str, ids))


def test_a_frame_is_copied():
    frame = pd.DataFrame({"who": [1], "item": [2]})
    stream = Stream.from_frames(frame, pd.DataFrame({"id": [2], "tags": [["a|b", "c"]]}), user_column="who")
    frame.loc[0, "who"] = 5
    assert list(stream) == [Item("2", categories=("a|b", "c")), Interaction("1", "2")]


def test_ids_in_a_frames_index_and_numbered_columns():
    items = pd.DataFrame({"item_id": [2], "title": ["Rain"]}).set_index("item_id")
    stream = Stream.from_frames(pd.DataFrame([[1, 2]]), items, user_column=0, item_column=1)
    assert list(stream) == [Item("2", "Rain"), Interaction("1", "2")]


def test_json_lines_keep_ids_and_count_bad_lines(read):
    lines = ['{"user":123456789012345678901234567890,"item":"1.0"}', "", "{oops", '{"user":" u","item":7,"event_id":1}']
    stream = read("\n".join(lines), "log.jsonl")
    assert list(stream) == [Interaction("123456789012345678901234567890", "1.0"), Interaction(" u", "7", event_id="1")]
    assert "skipped 1 row with no valid JSON object" in stream.describe()


def test_items_in_the_shape_that_the_api_takes(write):
    row = {"item_id": 1, "categories": ["é", "b"], "expires_at": "1970-01-02", "hidden": True, "metadata": {"n": 2**70}}
    stream = read_stream(items=write("items.jsonl", json.dumps(row) + '\n{"item_id": 2, "hidden": false}'))
    assert list(stream) == [Item("1", "", "", ("é", "b"), None, 86400, True, f'{{"n":{2**70}}}'), Item("2")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("log.xlsx", "cannot be read"), ("log.parquet", "log.parquet: "), ("log.jsonl", "JSON object")],
)
def test_a_file_that_is_not_what_its_name_says(read, name, message):
    with pytest.raises(InputError, match=message):
        read("user,item\nu,a\n", name)


def test_something_that_is_no_frame():
    with pytest.raises(InputError, match="a path or a data frame"):
        Stream.from_frames(42)


def test_json_is_surveyed_in_bounded_memory(read, monkeypatch):
    monkeypatch.setitem(database._SETTINGS, "memory_limit", "200MB")
    content = '{"user": "u", "item": "a", "seen": [1, 2, 3, 4, 5, 6, 7, 8]}\n' * 150_000
    stream = read(content + '{"user": "u", "item": "a", "type": "like"}', "log.jsonl")
    assert "types: 'view', 'like'" in stream.describe()


def test_wide_json_is_parsed_in_bounded_memory(write):
    row = {f"size_{number}": number + 0.5 for number in range(60)}
    stream = read_stream(items=write("items.jsonl", "\n".join(json.dumps({"id": n} | row) for n in range(5000))))
    assert next(iter(stream)) == Item("0", attributes=row)

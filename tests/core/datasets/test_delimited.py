import csv
import gzip
import io
import random

import pytest

from coawilda.datasets.reader import read_stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item

HEADER = "user_id,item_id,timestamp,type\n"
ROWS = "müller,007,1700000002,purchase\n-9223372036854775807,1e5,1700000001,view\n"
CLEAN = HEADER + ROWS
EXPECTED = [
    Interaction("-9223372036854775807", "1e5", 1700000001),
    Interaction("müller", "007", 1700000002, "purchase"),
]
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": 'Export of "clicks, by user\nUser,ann\n\n' + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": HEADER + ROWS.replace("\n", ",\n"),
    "other names": "Customer ID,productId,Event Time (UTC),EVENT_TYPE\n" + ROWS.replace("view", "VIEW"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, way):
    stream = read(SAVED[way])
    assert list(stream) == EXPECTED
    assert "skipped" not in stream.describe()


def test_gzip(read):
    assert list(read(gzip.compress(CLEAN.encode()), "LOG.CSV.GZ")) == EXPECTED
    with pytest.raises(InputError, match=r"log\.csv\.gz: cannot be read"):
        read(gzip.compress(CLEAN.encode())[:-12], "log.csv.gz")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for(read, encoding):
    with pytest.raises(InputError, match=f"--encoding {encoding}"):
        read(CLEAN.encode(encoding))
    assert list(read(CLEAN.encode(encoding), encoding=encoding)) == EXPECTED


def test_utf_16_with_no_mark_is_not_misread(read):
    with pytest.raises(InputError, match="no column of user ids"):
        read("user,item\nu,a\n".encode("utf-16-le"))


def test_skipped_rows_are_counted_by_reason(read):
    bad = ',a,1,view\n,b,1,view\nu,,1\nu,a,,view\nu,a,soon,view\nu,a,1,view,x\nu,a,1,view,x,y,z\n"u" v,a,1\n(9 rows)\n'
    stream = read(CLEAN + bad)
    assert list(stream) == EXPECTED
    for line in [
        "2 rows with no user id, such as data row 3 (item 'a', time '1')",
        "1 row with no item id",
        "1 row with no time",
        "1 row with an unreadable time, such as data row 7 (user 'u', item 'a', time 'soon')",
        "1 row with a stray quote",
        "1 row with no separator",
    ]:
        assert f"skipped {line}" in stream.describe()
    assert stream.describe().count("1 row with more fields than columns") == 2


@pytest.mark.parametrize("rest", ["u,b,2,view\n", 'u,b,2,view\nu,"c",3,view\nu,d,4,view\n'])
def test_an_open_quote_cannot_swallow_rows(read, rest):
    with pytest.raises(InputError, match="quote"):
        read(CLEAN + 'u,"a,1,view\n' + rest)


@pytest.mark.parametrize(
    "content",
    [
        'id,title\n1,"""Heroes"" on 12"" vinyl"\n2,Low\n',
        'id,title\n1,"\\"Heroes\\" on 12\\" vinyl"\n2,Low\n',
        'id\ttitle\n1\t"Heroes" on 12" vinyl\n2\tLow\n',
    ],
)
def test_each_way_of_writing_a_quote(write, content):
    items = list(read_stream(items=write("items.txt", content)))
    assert items == [Item("1", '"Heroes" on 12" vinyl'), Item("2", "Low")]


@pytest.mark.parametrize("separator", ",;\t")
def test_any_text_survives(write, separator):
    generator = random.Random(1)
    texts = ["a" + "".join(generator.choices(',;|é語 "\t\n\\', k=12)) + "z" for _ in range(300)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [item.text for item in read_stream(items=write("items.csv", file.getvalue()))] == texts


def test_na_is_missing_among_numbers_and_an_id_among_names(read):
    stream = read("user,item\n1,NA\nNA,b\n2,c\n")
    assert list(stream) == [Interaction("1", "NA"), Interaction("2", "c")]
    assert "1 row with no user id" in stream.describe()
    assert "kept 1 row with an odd item id, such as 'NA'" in stream.describe()


def test_a_file_with_no_header_takes_column_numbers(read):
    with pytest.raises(InputError, match="--user-column, by its number"):
        read(ROWS)
    assert list(read(ROWS, user_column="1", item_column="2", time_column="3", type_column="4")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"), [("", "is empty"), (HEADER, "no rows"), (HEADER + ",a,1", "no usable")]
)
def test_nothing_to_read_is_an_error(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_control_characters_do_not_reach_the_terminal(read):
    description = read("user,item,type,\x1b[2J\nu,a,\x1b[1m\n,\x1b[0m\n").describe()
    assert "\x1b" not in description
    assert r"\x1b[0m" in description


@pytest.mark.parametrize("last", ["\tpop", ""])
def test_stray_quotes_in_a_tsv_swallow_nothing(write, last):
    content = f'id\ttitle\tgenre\n1\t"Open\trock\n2\tPlain{last}\n3\tMaxi 12"\tjazz\n4\tEnd\tfolk\n'
    titles = [item.title for item in read_stream(items=write("items.tsv", content))]
    assert titles == ['"Open', "Plain", 'Maxi 12"', "End"]


def test_a_quoted_line_break_in_a_tsv_stays_in_its_field(write):
    items = list(read_stream(items=write("items.tsv", 'id\ttext\tgenre\n1\t"one\ntwo"\trock\n2\tx\tpop\n')))
    assert items == [Item("1", "", "one\ntwo", ("rock",)), Item("2", "", "x", ("pop",))]


def test_spaces_as_separators(read):
    expected = [Interaction("1", "10", rating=4), Interaction("22", "7", rating=2.5)]
    assert list(read(" 1  10 4\n22   7 2.5 \n", user_column="1", item_column="2", rating_column="3")) == expected
    assert list(read("user item rating\n1 10 4\n22 7 2.5\n")) == expected


def test_recbole(write, tmp_path):
    write("films.inter", "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t7\t2\t900000000\n")
    write("films.item", "item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\tHigh Noon\tDrama Western\n")
    write("films.user", "user_id:token\tage:token\n1\t30\n")
    expected = [Item("7", "High Noon", "", ("Drama", "Western")), Interaction("1", "7", 900000000, rating=2)]
    assert list(read_stream(tmp_path)) == expected


def test_an_unknown_encoding_is_named(read):
    with pytest.raises(InputError, match="unknown encoding: ansi-x"):
        read(CLEAN, encoding="ansi-x")

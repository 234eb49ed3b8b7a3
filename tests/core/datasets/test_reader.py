import gc
import heapq
import random
import tempfile

import pytest

from coawilda.datasets import database, interactions
from coawilda.datasets.reader import read_stream
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item


def test_order_is_by_time_then_items_then_the_file(write, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SORT_BYTES", 200)
    monkeypatch.setattr(interactions, "INTERACTIONS_AT_ONCE", 1000)
    generator = random.Random(0)
    items = [Item(f"i{n}", timestamp=generator.randrange(50)) for n in range(300)]
    log = [Interaction(f"u{n}", "i0", generator.randrange(50)) for n in range(5000)]
    write("items.csv", "item_id,timestamp\n" + "".join(f"{e.item_id},{e.timestamp}\n" for e in items) + "undated,\n")
    write("interactions.csv", "user_id,item_id,timestamp\n" + "".join(f"{e.user_id},i0,{e.timestamp}\n" for e in log))

    def time(event):
        return event.timestamp

    expected = [Item("undated"), *heapq.merge(sorted(items, key=time), sorted(log, key=time), key=time)]
    stream = read_stream(tmp_path)
    assert (stream.items, stream.interactions) == (301, 5000)
    assert [event for batch in stream.batches() for event in batch] == expected
    assert all(first == second for first, second in zip(stream, stream, strict=True))
    assert list(Stream.from_events([*log, *items, Item("undated")])) == expected


def test_a_folder_of_items_alone(write, tmp_path):
    write("Items.csv", "item_id,timestamp,title,text,categories\n1,5,Rain,,a| b|a\n2,6,,x,\"['c', 'd']\"\n")
    assert list(read_stream(tmp_path)) == [Item("1", "Rain", "", ("a", "b"), 5), Item("2", "", "x", ("c", "d"), 6)]


def test_movielens_100k(write, tmp_path):
    write("u.data", "196\t2\t3\t881250949\n")
    flags = "|0|1" + "|0" * 16 + "|1"
    write("u.item", f'2|"Misérables" (1995)|01-Jan-1995||http://x{flags}\n3|unknown|||{"|0" * 19}\n'.encode("latin-1"))
    assert list(read_stream(tmp_path)) == [
        Item("3", "unknown"),
        Item("2", '"Misérables" (1995)', "", ("Action", "Western"), 788918400, attributes={"url": "http://x"}),
        Interaction("196", "2", 881250949, rating=3),
    ]


@pytest.mark.parametrize("edition", ["1m", "10m", "latest"])
def test_later_movielens_editions(write, tmp_path, edition):
    if edition == "latest":
        write("ratings.csv", "userId,movieId,rating,timestamp\n1,2,5,978300760\n")
        write("movies.csv", 'movieId,title,genres\n2,"Léon: A, B",Crime|Drama\n3,C,(no genres listed)\n')
    else:
        write("ratings.dat", "1::2::5::978300760\n")
        movies = "2::Léon: A, B::Crime|Drama\n3::C::(no genres listed)\n"
        write("movies.dat", movies.encode("latin-1" if edition == "1m" else "utf-8"))
        write("users.dat" if edition == "1m" else "tags.dat", "")
    assert list(read_stream(tmp_path)) == [
        Item("2", "Léon: A, B", "", ("Crime", "Drama")),
        Item("3", "C"),
        Interaction("1", "2", 978300760, rating=5),
    ]


def test_a_shop_file_describes_its_own_items(read):
    rows = ["7,damaged,1,10", "7,RED MUG,2,10", "7,,3,10", "7,,3,10", "7,,3,10", "7,RED MUG,4,11", "8,BOWL,5,"]
    stream = read("\n".join(["StockCode,Description,InvoiceDate,CustomerID", *rows]), default_type="purchase")
    assert list(stream)[:2] == [Item("7", "RED MUG"), Interaction("10", "7", 1, "purchase")]
    assert (stream.items, stream.interactions) == (1, 6)


def test_flags_map_the_columns_of_both_files(write):
    files = {
        "interactions": write("a.csv", "user_id,Wer,was,wann\nx,u,1,9\nx,u,2,9\n"),
        "items": write("b.csv", "nr,kopf,eins,zwei\n1,Rain,wet,cold\n"),
    }
    stream = read_stream(
        **files, user_column="wer", item_column=["was", "nr"], time_column="wann", text_column=["eins", "zwei"]
    )
    assert list(stream)[:2] == [Item("1", "", "wet\ncold", attributes={"kopf": "Rain"}), Interaction("u", "1", 9)]
    for line in ("user = 'Wer'", "not used: 'user_id'", "1 row with an item that is not listed, such as '2'"):
        assert line in stream.describe()


def test_a_mistyped_flag_is_not_ignored(read):
    with pytest.raises(InputError, match="--user-column 'costumer' is none of the columns 'user', 'item'"):
        read("user,item\nu,a\n", user_column="costumer")
    with pytest.raises(TypeError, match="usr_column"):
        read("user,item\nu,a\n", usr_column="user")


def test_sources_that_are_not_there(tmp_path, write):
    for source, message in [(None, "give a SOURCE"), (tmp_path / "no", "no such file"), (tmp_path, "--interactions")]:
        with pytest.raises(InputError, match=message):
            read_stream(source)
    write("items.csv", "id\n1")
    write("items.tsv", "id\n2")
    with pytest.raises(InputError, match="holds both"):
        read_stream(tmp_path)


def test_no_file_is_left_anywhere(write, tmp_path, monkeypatch):
    path = write("data/log.csv", "user,item\nu,a\n")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(path.parent)
    events = iter(read_stream("log.csv"))
    gc.collect()
    assert list(events) == [Interaction("u", "a")]
    del events
    gc.collect()
    assert set(tmp_path.rglob("*")) == {path.parent, path, scratch}


def test_a_file_that_is_read_by_several_threads_keeps_its_order(read):
    users = [str(number) for number in range(400_000)]
    stream = read("user,item,time\n" + "".join(f"{user},a,5\n" for user in users))
    assert sum(event.user_id != user for event, user in zip(stream, users, strict=True)) == 0

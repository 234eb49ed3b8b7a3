import zipfile

import duckdb
import pytest

from coawilda.datasets.reader import read_stream
from coawilda.errors import InputError
from coawilda.events import Interaction


def test_many_files_are_read_by_column_name(write, tmp_path):
    first = write("logs/mon.csv", "user_id,item_id,date\nann,a,01/02/2024\n,b,01/02/2024\n")
    second = write("logs/tue.jsonl", '{"date": "13/02/2024", "productId": "b", "customer": "bob"}')
    expected = [Interaction("ann", "a", 1706745600), Interaction("bob", "b", 1707782400)]
    for source in ([second, first], [first, second, first], tmp_path / "logs", tmp_path / "l*" / "*"):
        for stream in (read_stream(source), read_stream(interactions=source)):
            assert list(stream) == expected
            assert f"data row 2 of {first}" in stream.describe()
    with pytest.raises(InputError, match="no such file"):
        read_stream(tmp_path / "*.csv")


def test_a_folder_that_spark_wrote(write, tmp_path):
    folder = tmp_path / "type=raw" / "date=2024-02-01" / "log"
    for name, row in [
        ("x.parquet/part-0.parquet", "'a' AS item, 'dislike' AS type"),
        ("type=like/part-0.parquet", "'b' AS item"),
        ("type=other/part-0.parquet", "'c' AS item, 'cart' AS type"),
        ("_temporary/0/part-1.parquet", "'unfinished' AS item"),
    ]:
        (folder / name).parent.mkdir(parents=True)
        duckdb.sql(f"SELECT 'u' AS user, {row}").write_parquet(str(folder / name))
    for junk in ("_SUCCESS", "._part-0.parquet", "x.parquet/.part-0.parquet.crc"):
        (folder / junk).write_text("junk")
    (folder / "part-1.csv").touch()
    events = [(event.item_id, event.type, event.timestamp) for event in read_stream(interactions=folder)]
    assert events == [("b", "like", None), ("c", "cart", None), ("a", "dislike", None)]


def workbook(path, **sheets):
    """The least that makes an .xlsx file. A number in a tuple is formatted as a date."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c s="1"><v>{value[0]}</v></c>' if isinstance(value, tuple) else f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(path, "w") as book:
        link = f'<Relationship Id="w" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>')
        links = (f'<Relationship Id="{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{''.join(links)}</Relationships>")
        book.writestr(
            "xl/styles.xml", '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'
        )
        for name, rows in sheets.items():
            cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>")
    return path


def test_every_sheet_of_data_in_a_workbook(tmp_path):
    header = ["Customer ID", "SKU", "Date"]
    path = workbook(
        tmp_path / "orders.xlsx",
        notes=[["Exported on Monday"]],
        old=[["Orders"], header, [17850, "007", (25570.5,)]],
        empty=[],
        new=[header, ["ann", 12, (25571,)]],
    )
    assert list(read_stream(path)) == [Interaction("17850", "007", 129600), Interaction("ann", "12", 172800)]
    with pytest.raises(InputError, match="too large to keep every digit"):
        read_stream(workbook(path, only=[header, [1234567890123456800, "a", (25571,)]]))


def test_a_flag_leaves_out_a_folders_files_of_the_other_kind(write, tmp_path):
    write("items.csv", "item_id,title\na,Mug\n")
    write("interactions.csv", "user_id,item_id\nann,a\n")
    assert [(item.title, item.attributes) for item in read_stream(items=tmp_path)] == [("Mug", None)]
    assert list(read_stream(interactions=tmp_path)) == [Interaction("ann", "a")]


def test_partitions_beside_a_catalogue(write, tmp_path):
    write("items.csv", "item_id\na\n")
    write("type=dislike/part-0.csv", "user_id,item_id\nann,a\n")
    write("images/a.png", "")
    write("~$orders.xlsx", "Excel's lock")
    for stream in (read_stream(tmp_path), read_stream(interactions=tmp_path)):
        assert list(stream)[-1] == Interaction("ann", "a", type="dislike")

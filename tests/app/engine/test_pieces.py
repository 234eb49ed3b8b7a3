import pytest
from msgspec import msgpack

from coawilda import Config, Interaction, Item
from coawilda.errors import NewerFormatError
from coawilda_app.engine import pieces
from coawilda_app.engine.entries import EntryEncoder, decode_entry

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def _everything_is_large(monkeypatch):
    monkeypatch.setattr(pieces, "LARGE_BYTES", 0)


@pytest.mark.parametrize("length", [0, 1, 15, 16, 65_536])
async def test_pieces_make_the_entry_that_one_call_would(length):
    writes = [[Item(f"i{number}") for number in range(length)], [Item("last", attributes={"sizes": ("S",)})]]
    writes.append([Interaction("ann", f"i{number}") for number in range(length)])
    encoded = [await pieces.encode_in_pieces(write) for write in writes]
    entry, payload = await pieces.joined_entry(EntryEncoder(), writes, encoded)
    assert payload == msgpack.encode(entry)
    assert await pieces.decode_in_pieces(payload) == decode_entry(payload)


async def test_other_entries_are_decoded_or_refused_as_small_ones_are():
    entry, payload = EntryEncoder().configuration(Config())
    assert await pieces.decode_in_pieces(payload) == entry
    entry, _ = await pieces.joined_entry(EntryEncoder(), [], [])
    entry.version += 1
    with pytest.raises(NewerFormatError):
        await pieces.decode_in_pieces(msgpack.encode(entry))

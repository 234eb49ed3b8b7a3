from coawilda.datasets.stream import Stream
from coawilda.events import Interaction
from coawilda_app.replay.event_ids import with_event_ids


def ids(*events):
    return [event.event_id for event in with_event_ids(Stream.from_events(events))]


def test_identical_rows_are_separate_events_with_lasting_ids():
    row, other = Interaction("u", "a", 5.0), Interaction("u", "b", 5.0)
    first, _, second = ids(row, other, row)
    assert first != second
    assert ids(Interaction("v", "a", 1.0), row, row)[1:] == [first, second]
    assert first == "4MGmb26J28M_0oNyqZSd"  # services remember it, so no release may change it


def test_different_rows_never_share_an_id():
    rows = [("ab", "c", 1.0), ("a", "bc", 1.0), ("a", "bc", 2.0), ("a", "bc", 2.0, "like")]
    assert len({ids(Interaction(*row))[0] for row in rows}) == len(rows)


def test_undated_rows_belong_to_their_file():
    row = Interaction("u", "a")
    assert ids(row, row) == ids(row, row)
    assert len({*ids(row, row), *ids(row, Interaction("u", "b"))}) == 4


def test_a_files_own_id_wins():
    assert ids(Interaction("u", "a", 1.0, event_id="mine")) == ["mine"]

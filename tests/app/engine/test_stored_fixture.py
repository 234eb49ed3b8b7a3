"""Data that an earlier release stored. Only facts are checked, since a later release may learn otherwise."""

import zipfile

import pytest

from coawilda.events import Interaction, Item
from coawilda_app.store.base import FORMAT
from tests.support.engines import running
from tests.support.stored_fixture import FIXTURES, WHEN

pytestmark = pytest.mark.anyio


def opened(version, folder):
    with zipfile.ZipFile(FIXTURES / f"format-{version}.zip") as archive:
        archive.extractall(folder)
    return running({"data_dir": folder})


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
async def test_a_stored_folder_opens_with_all_its_facts(version, tmp_path):
    async with opened(version, tmp_path) as engine:
        recommender = engine.recommender
        assert engine.status().snapshot_time is not None, "the snapshot was passed over"
        assert (recommender.config.feedback["share"], recommender.config.max_history) == (2.5, 500)
        for part in ("snapshot", "log"):
            tea = Item(
                f"{part}/müller", "Green tea", "A pot of green tea", ("drinks", "tea"), WHEN, 4e9, False, '{"price":12}'
            )
            assert recommender.item(tea.item_id) == tea
            assert recommender.item(f"{part}/007") == Item(f"{part}/007", "Final", timestamp=WHEN, hidden=True)
            assert recommender.item(f"{part}/deleted") is None
            assert set(recommender.history(f"{part}/ann")) == {
                Interaction(f"{part}/ann", f"{part}/007", WHEN + 1),
                Interaction(f"{part}/ann", tea.item_id, WHEN + 2, "purchase"),
            }
            assert recommender.history(f"{part}/guest") is recommender.history(f"{part}/gone") is None
            retry = Interaction(f"{part}/ann", tea.item_id, WHEN + 2, "purchase", f"{part}-order")
            assert (await engine.write([retry])).duplicates == 1
        assert len(recommender.recommend("log/ann", 10).item_ids) == 10


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
async def test_what_format_2_added_is_there_too(version, tmp_path):
    async with opened(version, tmp_path) as engine:
        recommender = engine.recommender
        assert [scenario.name for scenario in recommender.scenarios()] == ["log-home", "snapshot-home"]
        for part in ("snapshot", "log"):
            lamp, bea = f"{part}/lamp", f"{part}/bea"
            assert recommender.item(lamp).attributes == {"price": 20, "colours": ("red", "blue")}
            assert recommender.item(f"{part}/desk").title == "Desk"
            assert [(event.item_id, event.rating) for event in recommender.history(bea)] == [(lamp, 5)]
            assert [shown.item_id for shown in recommender.exposure(bea)] == [lamp]

"""Writes a data folder in today's format, which every later release must open.

    python -m tests.support.stored_fixture

Once a release is out, its fixture is never written again. A new format adds another.
"""

import asyncio
import tempfile
import zipfile
from pathlib import Path

from coawilda.events import (
    Interaction,
    InteractionDeletion,
    Item,
    ItemDeletion,
    ItemPatch,
    Scenario,
    ScenarioDeletion,
    UserDeletion,
    UserMerge,
)
from coawilda_app.store.base import FORMAT
from tests.support.engines import running, until
from tests.support.events import START, mixed_events

FIXTURES = Path(__file__).parents[1] / "fixtures"
WHEN = START + 100_000


def every_kind(part):
    """Events whose ids begin with `part`."""
    kept, patched, deleted, ann, guest, gone = (
        f"{part}/{name}" for name in ["müller", "007", "deleted", "ann", "guest", "gone"]
    )
    return [
        Item(kept, "Green tea", "A pot of green tea", ("drinks", "tea"), WHEN, 4e9, False, '{"price":12}'),
        Item(patched, "Draft", timestamp=WHEN),
        ItemPatch(patched, title="Final", hidden=True),
        Item(deleted, "Withdrawn"),
        ItemDeletion(deleted),
        Interaction(guest, patched, WHEN + 1),
        Interaction(ann, kept, WHEN + 2, "purchase", f"{part}-order", "list-1"),
        UserMerge(ann, guest),
        Interaction(gone, kept),
        UserDeletion(gone),
        *added_in_format_2(part),
    ]


def added_in_format_2(part):
    lamp, desk, bea = (f"{part}/{name}" for name in ["lamp", "desk", "bea"])
    return [
        Item(lamp, "Lamp", timestamp=WHEN, attributes={"price": 20, "colours": ("red", "blue")}),
        ItemPatch(desk, title="Desk", timestamp=WHEN, imported=True),
        Interaction(bea, timestamp=WHEN + 3, type="impression", item_ids=(lamp, desk), recommendation_id="list-2"),
        Interaction(bea, lamp, WHEN + 4, "rating", rating=5, value=20, context={"country": "FR"}),
        Interaction(bea, desk, WHEN + 5),
        InteractionDeletion(bea, desk),
        Scenario(f"{part}-home", {"filter": {"price": {"$lte": 30}}}),
        Scenario(f"{part}-gone"),
        ScenarioDeletion(f"{part}-gone"),
    ]


async def write_folder(folder):
    store = {"data_dir": folder}
    async with running(store, feedback={"share": 2.5}) as engine:
        await engine.write(mixed_events(400))
        await engine.write(every_kind("snapshot"))
    async with running(store, crash=True, max_history=500) as engine:
        await until(lambda: engine.status().snapshots)  # the one that follows a change of settings
        await engine.write(every_kind("log"))


def main():
    FIXTURES.mkdir(exist_ok=True)
    target = FIXTURES / f"format-{FORMAT}.zip"
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        asyncio.run(write_folder(Path(folder)))
        for path in sorted(Path(folder).iterdir()):
            if path.suffix != ".lock":
                archive.write(path, path.name)
    print(f"wrote {target} ({target.stat().st_size:,} bytes)")


if __name__ == "__main__":
    main()

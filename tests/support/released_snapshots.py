"""The events behind `fixtures/format-1-snapshots.zip`. It can be written only by the release that had format 1:

PYTHONPATH=path/to/that/release/core python tests/support/released_snapshots.py
"""

import io
import zipfile
from pathlib import Path

from coawilda import Config, Interaction, Item, Recommender
from coawilda.events import ItemDeletion, ItemPatch, UserDeletion, UserMerge

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1-snapshots.zip"
START, DAY, FAR_AHEAD = 1_700_000_000.0, 86400.0, 9e9
NOW = START + 6000

ITEMS = [Item(f"i{n}", ["Bike bell", "Green tea"][n % 2], timestamp=START - DAY, metadata="7") for n in range(20)]
LOG = [Interaction(f"u{n % 14}", f"i{n * 7 % 20}", START + 60 * n, event_id=f"e{n}") for n in range(100)]
ANN = [
    Interaction("ann", item_id, NOW + place, kind)
    for place, (kind, item_id) in enumerate(
        [
            *[("purchase", "i1"), ("refund", "i1"), ("transaction", "i3"), ("not_interested", "i2")],
            *[("view_item_list", "i4"), ("impression", "i5"), ("impression", "i5"), ("view", "undefined")],
        ]
    )
]
ODDITIES = [
    *ANN,
    Interaction("ann", "i7", NOW - 400 * DAY),
    Interaction("guest", "i9", NOW + 10),
    UserMerge("ann", "guest"),
    Interaction("gone", "i9", NOW),
    UserDeletion("gone"),
    Interaction("stray", "i11", FAR_AHEAD),
    Interaction("stray", "i12", -1e9),
    ItemPatch("i6", hidden=True),
    ItemDeletion("i8"),
    Item("embargoed", "Green tea", timestamp=FAR_AHEAD),
]
CASES = {
    "empty": ({}, []),
    "blend": ({"feedback": {"share": 2.5}}, [*ITEMS, *LOG, *ODDITIES]),
    "factor": ({"model": "factor"}, [*ITEMS, *LOG, *ODDITIES]),
    "evicted": ({"model": "popularity", "max_items": 16, "max_users": 16, "max_history": 2}, [*LOG, *ANN]),
    "patched": ({"model": "popularity"}, [*LOG, ItemPatch("i3", hidden=True), ItemPatch("i5", title="Edited")]),
    "fast": ({"model": "popularity"}, [*ITEMS, *LOG, *[Interaction("stray", "i1", FAR_AHEAD)] * 9]),
    "backfilled": ({"model": "popularity"}, [*ITEMS, *LOG, *[Interaction("old", "i1", START - 900 * DAY)] * 900]),
}


def main():
    with zipfile.ZipFile(FIXTURE, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, (settings, events) in CASES.items():
            recommender, file = Recommender(config=Config(**settings)), io.BytesIO()
            recommender.apply(events)
            recommender.save(file)
            archive.writestr(name, file.getvalue())


if __name__ == "__main__":
    main()

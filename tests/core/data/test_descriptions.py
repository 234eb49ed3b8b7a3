import random

from coawilda import Item
from coawilda.data import descriptions
from coawilda.events import ItemDeletion, ItemPatch
from tests.support.events import START
from tests.support.library import CRAMPED, fed, reloaded

VALUES = [1, 1.0, True, "1", ("1", "é"), 2**64 - 1, ()]


def changes():
    chance = random.Random(0)
    for number in range(600):
        item_id, attributes = f"i{chance.randrange(70)}", {"value": chance.choice(VALUES)}
        text = "tea " * chance.choice([0, 1, 2, 500])
        item = Item(item_id, "é" * (number % 5), text, ("a",), START, hidden=number % 2, attributes=attributes)
        yield chance.choice([item, item, ItemPatch(item_id, attributes=attributes), ItemDeletion(item_id)])


def test_packing_changes_no_item_and_no_snapshot(monkeypatch):
    def observed(recommender):
        return repr(recommender.items()), recommender.items(filter={"value": 1}), recommender.digest()

    plain = observed(fed(changes(), CRAMPED))
    monkeypatch.setattr(descriptions, "PLAIN_ROWS", 5)
    packed = fed(changes(), CRAMPED)
    assert observed(packed) == observed(reloaded(packed)) == plain

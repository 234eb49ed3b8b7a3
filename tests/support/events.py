"""Generated events of every kind."""

import random

from msgspec.structs import replace

from coawilda.events import Interaction, InteractionDeletion, Item, ItemDeletion, ItemPatch, UserDeletion, UserMerge

_SUBJECTS = (
    "goal striker league match coach stadium referee penalty season keeper",
    "bank shares market profit merger bond trader inflation budget tariff",
    "planet rocket orbit telescope comet launch galaxy probe crater lunar",
    "flour oven butter recipe garlic pastry simmer pepper dough vinegar",
)
START = 1_700_000_000.0


def text_about(subject, chance):
    return " ".join(chance.choices(_SUBJECTS[subject % len(_SUBJECTS)].split(), k=25))


def mixed_events(count, seed=0):
    """A fifth are items, whose subject changes now and then. Some interactions are retries."""
    chance = random.Random(seed)
    events, items = [], 0
    for index in range(count):
        now = START + 60 * index
        user, item = f"u{chance.randrange(30)}", f"i{chance.randrange(items + 1)}"
        roll = chance.random()
        if roll < 0.2:
            events.append(Item(f"i{items}", text=text_about(items // 80, chance), timestamp=now))
            items += 1
        elif roll < 0.24:
            rare = [
                ItemPatch(item, title="Edited", hidden=chance.random() < 0.5),
                ItemDeletion(item),
                UserDeletion(user),
                UserMerge(user, f"u{chance.randrange(30)}"),
            ]
            events.append(chance.choice(rare))
        else:
            event_id = chance.choice([None, f"e{index}", f"e{index - chance.randrange(4)}"])
            events.append(Interaction(user, item, now, chance.choice(["view", "purchase", "dislike"]), event_id))
    return events


def unruly_events(count, seed=0):
    """`mixed_events`, with lists shown, context, ratings, undoing, junk ids, imports, erasures and wrong dates."""
    chance, events = random.Random(seed), []
    for index, event in enumerate(mixed_events(count, seed)):
        if isinstance(event, Item):
            attributes = {"price": chance.randrange(50), "brand": chance.choice("xyz")}
            events.append(replace(event, categories=(chance.choice("pqr"),), attributes=attributes))
        elif isinstance(event, ItemPatch | ItemDeletion):
            events.append(replace(event, imported=chance.random() < 0.5))
        elif isinstance(event, Interaction):
            events += _visit(event, index, chance)
        else:
            events.append(event)
    return events


def _visit(event, index, chance):
    now, user, item = event.timestamp, event.user_id, event.item_id
    date = chance.choices([now, None, now - chance.uniform(0, 3e6), now + 4e5, 0.0], [80, 6, 11, 1, 2])[0]
    context = chance.choice([None, {"device": chance.choice(["phone", "desk"]), "country": chance.choice("FD")}])
    event = replace(event, timestamp=date, context=context, recommendation_id=chance.choice([None, f"list{index}"]))
    shown = (item, *(f"i{chance.randrange(index // 5 + 1)}" for _ in range(chance.choice([0, 3, 3, 9]))))
    in_one_row = replace(event, type="impression", item_id="", item_ids=shown, event_id=None)
    in_rows = [replace(in_one_row, item_id=each, item_ids=()) for each in shown]
    undoing = chance.choice(["return", "unlike", "undislike", "remove_from_cart"])
    return chance.choice(
        [
            *[[event]] * 6,
            [in_one_row],
            [in_one_row, event, event],
            [event, in_one_row, in_one_row],
            [*in_rows, event],
            [replace(event, type=chance.choice(["like", "Add To Cart", "listen"]))],
            [replace(event, type="rating", rating=chance.randint(1, 5))],
            [event, replace(event, type=undoing, event_id=None)],
            [replace(event, item_id=f"/junk/{index}")],
            [event, InteractionDeletion(user, item)] if index % 3 == 0 else [event],
        ]
    )

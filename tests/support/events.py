"""Generated events of every kind."""

import random

from coawilda.events import Interaction, Item, ItemDeletion, ItemPatch, UserDeletion, UserMerge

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

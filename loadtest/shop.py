"""A generated shop of any size. Items fall into aisles with their own words; customers mostly keep to one aisle."""

import numpy as np

from coawilda import Interaction, Item, Recommender

START = 1_735_689_600
CATEGORIES = 20
_AISLE = 100
_VOCABULARY = 30_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
_WORDS = ["".join(_SYLLABLES[n // 56**place % 56] for place in range(3)) for n in range(_VOCABULARY)]


def items(count, first=0, words=12, vocabulary=(0, _VOCABULARY)):
    chance = np.random.default_rng(first)
    lowest, beyond = vocabulary
    for number in range(first, first + count):
        aisle = number // _AISLE
        own = aisle * 7919 + chance.integers(0, 30, words // 2)
        common = (chance.random(words - words // 2) ** 4 * 2000).astype(int)
        title = " ".join(_WORDS[lowest + word % (beyond - lowest)] for word in (*own, *common))
        yield Item(f"i{number}", title, categories=(f"c{aisle % CATEGORIES}",), timestamp=START - 86400)


def visits(count, users, catalogue, *, seed=0, start=START, first_user=0, first_item=0):
    """Ten a second. Popularity is skewed both among aisles and within them."""
    chance = np.random.default_rng(seed)
    aisles = max(1, catalogue // _AISLE)
    for done in range(0, count, 50_000):
        size = min(50_000, count - done)
        user = first_user + chance.integers(0, users, size)
        taste = np.where(chance.random(size) < 0.8, user * 0.6180339887 % 1, chance.random(size))
        item = first_item + (taste**2 * aisles).astype(int) * _AISLE + (chance.random(size) ** 2 * _AISLE).astype(int)
        for offset, (user_number, item_number) in enumerate(zip(user.tolist(), item.tolist(), strict=True)):
            yield Interaction(f"u{user_number}", f"i{item_number}", start + (done + offset) / 10)


def trained(catalogue, users, interactions, model="blend"):
    recommender = Recommender(model)
    recommender.warm_up()
    recommender.apply(items(catalogue))
    recommender.apply(visits(interactions, users, catalogue))
    return recommender

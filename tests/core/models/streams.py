"""Generated streams, and ways to look inside a recommender, for the tests of models."""

import io
import random
from collections import Counter

import numpy as np

from coawilda import Interaction, Item, Model, Recommender
from tests.support.events import START, text_about

GROUPS, ITEMS, USERS = 2, 60, 80


class Follower(Model):
    """A user's own model, in plain Python: the items that others chose after the same item."""

    per_item = ("followers",)

    def __init__(self, params, config):
        super().__init__(params, config)
        self.followers = np.zeros((0, 12), np.int32)  # the latest, as rows plus one

    def learn(self, steps):
        for step in steps:
            if step["gain"] > 0 and step["history_length"]:
                followers = self.followers[step["history"][0]]
                followers[:] = [step["item_row"] + 1, *followers[:-1]]

    def score(self, query, candidates):
        votes = Counter(self.followers[query.history[query.strengths > 0]].ravel().tolist())
        return np.array([votes[row + 1] for row in candidates.tolist()], np.float32)

    def can_score(self, query):
        return len(query.history) > 0

    def forget_items(self, gone):
        super().forget_items(gone)
        self.followers[np.isin(self.followers - 1, np.flatnonzero(gone))] = 0


def planted(seed=0):
    """Item `iN` and user `uN` belong to group N mod GROUPS. Groups have their own words, and users keep to theirs."""
    chance = random.Random(seed)
    items = [Item(f"i{n}", text=text_about(n % GROUPS, chance), timestamp=START) for n in range(ITEMS)]
    pairs = [(user, item) for user in range(USERS) for item in chance.sample(range(user % GROUPS, ITEMS, GROUPS), 18)]
    chance.shuffle(pairs)
    return items + [Interaction(f"u{u}", f"i{i}", START + 1800 * n) for n, (u, i) in enumerate(pairs)]


def group_of(name):
    return int(name[1:]) % GROUPS


def trained(model, events, config=None, **params):
    recommender = Recommender(model, config, watch_text=False, **params)
    recommender.apply(events)
    return recommender


def reloaded(recommender):
    file = io.BytesIO()
    recommender.save(file)
    return Recommender.load(io.BytesIO(file.getvalue()))


def model_of(recommender):
    return recommender._learner.model


def item_row(recommender, item_id):
    return recommender._facts.catalogue.ids.rows[item_id]


def user_row(recommender, user_id):
    return recommender._facts.users.ids.rows[user_id]


def scores_of(recommender, user_id=None, **options):
    """The score of every eligible item, by id."""
    ranking = recommender.recommend(user_id, 1000, **options)
    return dict(zip(ranking.item_ids, ranking.scores, strict=True))

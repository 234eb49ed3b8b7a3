"""Each of the papers' models on one seeded run of steps, with no recommender around it.

To record new rankings after a change that is meant to alter them: python -m tests.core.models.golden
"""

import json
import random
from pathlib import Path

import numpy as np

from coawilda import Config
from coawilda.data.histories import SEEN_ITEM
from coawilda.models.registry import build_model, model_class
from coawilda.steps import HISTORY, STEP, Query

RECORD = Path(__file__).with_suffix(".json")
USERS, ITEMS, STEPS = 12, 40, 160

CASES = {
    **{name: (name, {}) for name in ("coawilda", "colda", "awilda", "isgd", "knn", "random", "popularity")},
    **{name: (name, {}) for name in ("transition", "neighbours", "factor", "asymmetric", "svdpp")},
    "batch": ("batch", {"passes": 2, "negatives": 4}),
    "batch-online": ("batch-online", {"period_hours": 9, "pace": 7, "max_events": 100, "negatives": 4}),
    "als": ("als", {"period_hours": 9, "pace": 30, "max_row_events": 8, "dimension": 4}),
    "popularity in a window": ("popularity", {"window_hours": 9, "personal": True, "max_events": 40}),
    "factor with replays": ("factor", {"replays": 2, "max_events": 100, "negatives": 4}),
    "few neighbours": ("neighbours", {"neighbours": 3, "both_ways": False}),
}


def seeded_steps():
    """The steps, and each user's items at the end, newest first."""
    chance, steps, histories = random.Random(0), np.zeros(STEPS, STEP), [[] for _ in range(USERS)]
    for serial, step in enumerate(steps, 1):
        user = chance.randrange(USERS)
        item, history = (3 * user + int(ITEMS * chance.random() ** 2)) % ITEMS, histories[user]
        negatives = chance.choices([other for other in range(ITEMS) if other not in (item, *history)], k=40)
        step["serial"], step["now"], step["user_row"], step["item_row"] = serial, 1.7e9 + 900 * serial, user, item
        step["fresh"] = item not in history
        step["gain"] = chance.choice([1, 1, 2] if step["fresh"] else [0, 0, 1])
        step["history_length"], step["negative_count"] = len(history), len(negatives)
        step["history"][: len(history)], step["strengths"][: len(history)] = history, 1
        step["negatives"][: len(negatives)] = negatives
        histories[user] = [item, *(other for other in history if other != item)][:HISTORY]
    steps["time"] = steps["now"]
    return steps, histories


def new_model(case):
    name, params = CASES[case]
    config = Config()
    model = build_model(model_class(name), params, config)
    model.reserve(USERS, ITEMS)
    mixtures = np.random.default_rng(0).dirichlet(np.ones(config.topics.count), ITEMS).astype(np.float32)
    for row, mixture in enumerate(mixtures):
        model.add_item(row, 1.7e9, 0)
        model.set_topics(row, mixture, np.zeros_like(mixture))
    return model


def query_of(user, history):
    rows = np.array(history, np.int32)
    seen = np.zeros(len(rows[:2]), SEEN_ITEM)
    seen["item_row"], seen["count"] = rows[:2], 1
    strengths = np.ones(len(rows), np.float32)
    return Query(user, rows, strengths, 1.7e9 + 900 * STEPS, STEPS, len(rows), include_seen=True, seen=seen)


def learned_scores(case):
    """For a few users, the score of every item."""
    model, (steps, histories) = new_model(case), seeded_steps()
    model.learn(steps)
    return [model.score(query_of(user, histories[user]), np.arange(ITEMS, dtype=np.int32)) for user in range(3)]


def best_of(scores):
    best = np.argsort(-scores, kind="stable")[:6]
    return best.tolist(), [float(f"{score:.5g}") for score in scores[best]]


if __name__ == "__main__":
    lines = (f"{json.dumps(case)}: {json.dumps(list(map(best_of, learned_scores(case))))}" for case in CASES)
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")

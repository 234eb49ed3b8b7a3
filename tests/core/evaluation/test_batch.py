import math

import pandas as pd
import pytest

from coawilda.errors import InputError
from coawilda.evaluation import fit, recommend, score
from tests.support.toy_models import Aim


def frame(*rows):
    return pd.DataFrame(rows, columns=["user_id", "item_id", "type"])


@pytest.fixture
def fitted():
    """It prefers a to b to c, and so on."""
    items = pd.DataFrame({"item_id": list("abcdef"), "title": "tea"})
    return fit(frame((1, "a", "view"), (2, "f", "view")), Aim, items=items, settings={"aim": 0})


def test_lists_come_as_rows_that_join_with_the_callers_frame(fitted):
    lists = pd.DataFrame(recommend(fitted, pd.Series([1, 2, 1]), n=2))
    assert lists[["user_id", "item_id", "rank"]].to_numpy().tolist() == [
        [1, "b", 1],
        [1, "c", 2],
        [2, "a", 1],
        [2, "b", 2],
    ]


def test_figures_by_hand_and_nothing_is_learned(fitted):
    held_out = frame(
        (1, "a", "view"), (1, "c", "view"), (1, "c", "like"), (1, "f", "view"), (2, "a", "view"), (2, "b", "dislike")
    )
    before = fitted.digest()
    figures = score(fitted, held_out, n=2)
    second = 1 / math.log2(3)
    assert {name: value for name, value in figures.items() if name != "intervals"} == pytest.approx(
        {
            "users": 2,
            "scored": 3,
            "coverage@2": 3 / 6,
            "ndcg@2": (second / (1 + second) + 1) / 2,
            "recall@2": (1 / 2 + 1) / 2,
            "precision@2": 1 / 2,
            "mrr@2": (1 / 2 + 1) / 2,
        }
    )
    assert fitted.digest() == before


def test_scoring_on_the_training_data_is_refused(fitted):
    with pytest.raises(InputError, match="nothing to score"):
        score(fitted, frame((1, "a", "view")))

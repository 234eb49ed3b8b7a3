"""The papers' models give the recorded rankings however their kernels run, and refuse rows that they lack."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.core.models.golden import CASES, ITEMS, RECORD, best_of, learned_scores, new_model, query_of, seeded_steps

RECORDED = json.loads(RECORD.read_text())
KEEPING_ROWS = [case for case in CASES if case != "random"]


@pytest.mark.parametrize("case", CASES)
def test_rankings_are_as_recorded(case):
    for scores, (items, recorded) in zip(learned_scores(case), RECORDED[case], strict=True):
        # By score, because processors round differently and may swap items that are all but tied.
        np.testing.assert_allclose([scores[items], best_of(scores)[1]], [recorded] * 2, rtol=2e-3, atol=1e-5)


def test_the_interpreter_gives_the_same_rankings():
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_rankings_are_as_recorded"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run(command, env=environment, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("case", KEEPING_ROWS)
@pytest.mark.parametrize("row", [-1, ITEMS])
def test_a_row_outside_the_tables_is_refused(case, row):
    model = new_model(case)
    with pytest.raises(IndexError):
        model.score(query_of(0, [1]), np.array([0, row], np.int32))
    for field in ("item_row", "history", "negatives"):
        steps = seeded_steps()[0]
        steps[field][-1] = row
        with pytest.raises(IndexError):
            model.learn(steps)


@pytest.mark.parametrize("case", ["knn", "asymmetric", "svdpp"])
def test_a_history_is_checked_and_may_have_any_layout(case):
    model, candidates = new_model(case), np.arange(ITEMS)
    model.learn(seeded_steps()[0])
    query = query_of(0, [1, 2, 3])
    backwards = query._replace(history=np.array([3, 2, 1])[::-1])
    assert model.score(backwards, candidates).tolist() == model.score(query, candidates).tolist()
    with pytest.raises(IndexError):
        model.score(query_of(0, [ITEMS]), candidates)
    with pytest.raises(ValueError, match="strengths"):
        model.score(query._replace(strengths=query.strengths[:1]), candidates)


@pytest.mark.parametrize("case", CASES)
def test_no_steps_teach_nothing(case):
    model, query, candidates = new_model(case), query_of(0, [1]), np.arange(ITEMS, dtype=np.int32)
    before = model.score(query, candidates).tolist()
    model.learn(seeded_steps()[0][:0])
    assert model.score(query, candidates).tolist() == before

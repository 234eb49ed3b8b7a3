import numba

from coawilda import Config
from coawilda.data.facts import Facts
from coawilda.kernels.structs import CompilePlan
from coawilda.learning.learner import Learner
from coawilda.learning.runtime import Runtime
from coawilda_app import precompile


def test_the_plan_has_the_types_that_the_real_tables_have():
    """Otherwise the children would compile kernels that nobody calls."""
    planned, real = (
        Runtime(Facts(Config()), Learner(Config(), watch_text=True), structs=structs).tables
        for structs in (CompilePlan(), None)
    )
    assert numba.typeof(planned) == numba.typeof(real)


def test_children_run_until_they_have_succeeded_once(tmp_path, monkeypatch):
    rounds, outcomes = [], [True, True, False, False]
    monkeypatch.setattr(precompile, "cache_folder", lambda _: tmp_path)
    monkeypatch.setattr(precompile, "_in_children", lambda *given: rounds.append(given) or outcomes.pop())
    for _ in range(3):
        precompile.precompile(Config())
    assert len(rounds) == 4

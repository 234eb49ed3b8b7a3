"""Offline evaluation and simulation, through the same `Recommender` that is served."""

from coawilda.evaluation.batch import fit, recommend, score
from coawilda.evaluation.export import write_ranks
from coawilda.evaluation.next_item import leave_one_out, sessions
from coawilda.evaluation.online import evaluate
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import Result
from coawilda.evaluation.scores import Scores
from coawilda.evaluation.simulation.loop import simulate
from coawilda.models.trending import Trending

__all__ = [
    "Protocol",
    "Result",
    "Scores",
    "Trending",
    "evaluate",
    "fit",
    "leave_one_out",
    "recommend",
    "score",
    "sessions",
    "simulate",
    "write_ranks",
]

"""Offline evaluation, through the same `Recommender` that is served."""

from coawilda.evaluation.batch import fit, recommend, score
from coawilda.evaluation.export import write_ranks
from coawilda.evaluation.online import evaluate
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import Result

__all__ = ["Protocol", "Result", "evaluate", "fit", "recommend", "score", "write_ranks"]

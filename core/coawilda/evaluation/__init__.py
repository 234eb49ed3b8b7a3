"""Offline evaluation, through the same `Recommender` that is served."""

from coawilda.evaluation.online import evaluate
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import Result

__all__ = ["Protocol", "Result", "evaluate"]

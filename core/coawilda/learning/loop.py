"""Test, record, learn: the loop that every interaction goes through, and the two entries to compiled code."""

from collections.abc import Callable
from typing import Any, NamedTuple

from coawilda.data.facts import FactArrays
from coawilda.kernels.arrays import Array, Rows
from coawilda.kernels.jit import kernel
from coawilda.kernels.numeric import wide
from coawilda.kernels.structs import struct
from coawilda.learning.sampler import SamplerArrays, take_steps
from coawilda.models.trending import TrendingArrays
from coawilda.pipeline.pipeline import Scorer, rank_in_list, top_items
from coawilda.pipeline.query import Request, request_before
from coawilda.steps import Steps


class Trainer(NamedTuple):
    """What the loop needs of a model; see `kernels.interfaces`."""

    state: Any
    # Trains on the touches that are about to be recorded, and says how many may be before it must hear of them.
    look_ahead: Callable[[Any, FactArrays, Array, Array, int, float], int]
    # Hears of the touches that were recorded: their showings, and the steps that they led to.
    train: Callable[[Any, FactArrays, Array, Array, Steps], None]


@struct
class Tables(NamedTuple):
    """All that the loop reads and writes."""

    facts: FactArrays
    sampler: SamplerArrays
    trending: TrendingArrays
    scorer: Scorer
    trainer: Trainer
    closed: Array  # scratch, for the filter
    showings: Array  # scratch, for a run of touches
    steps: Steps


def learn_touches(tables: Tables, touches: Array, received: float, depths: Rows, ranks: Rows) -> int:
    """Returns how many were retries. A touch whose place has a depth is first ranked in a list of that length."""
    facts, sampler, trainer, closed = tables.facts, tables.sampler, tables.trainer, tables.closed
    trending, showings, steps = tables.trending, tables.showings, tables.steps
    start = retries = wide(0)
    while start < len(touches):
        serial, place, item_row, end = _next_run(sampler, touches, start, depths)
        if place >= 0:
            request = _test_request(facts, touches, start, depths, serial, received)
            ranks[place] = rank_in_list(facts, closed, tables.scorer, request, item_row)
        run = touches[start:end]
        run = run[: trainer.look_ahead(trainer.state, facts, closed, run, serial, received)]
        count = take_steps(facts, sampler, trending, run, showings, steps)
        trainer.train(trainer.state, facts, run, showings, steps[:count])
        start, retries = start + len(run), retries + _retries(run)
    return int(retries)


@kernel
def _next_run(sampler: SamplerArrays, touches: Array, start: int, depths: Rows) -> tuple[int, int, int, int]:
    """The steps so far; the place of the touch at `start` if it is a test, or -1; its item; and the next test.

    This and the next are kernels because the interpreter is slow to read a record.
    """
    first, end = touches[start], start + 1 if len(depths) else len(touches)
    while end < len(touches) and not depths[touches[end].place]:
        end += 1
    is_test = len(depths) > 0 and first.place >= 0 and depths[first.place] > 0
    return sampler.tally[0].steps, wide(first.place) if is_test else -1, wide(first.item_row), end


@kernel
def _test_request(facts: FactArrays, touches: Array, start: int, depths: Rows, serial: int, received: float) -> Request:
    touch = touches[start]
    return request_before(facts, touch, wide(depths[touch.place]), serial, received, 1.0, False)


@kernel
def _retries(touches: Array) -> int:
    count = 0
    for touch in touches:
        count += touch.is_retry
    return count


def list_top_items(tables: Tables, request: tuple[Any, ...]) -> tuple[Any, ...]:
    """From the fields of a `Request` to those of a `Scored`. numba passes plain tuples much faster than named ones."""
    return top_items(tables.facts, tables.closed, tables.scorer, Request(*request))[:]


compiled_learn_touches, compiled_top_items = kernel(learn_touches), kernel(list_top_items)

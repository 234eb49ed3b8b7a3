"""Maximal marginal relevance (Carbonell and Goldstein 1998): each pick weighs its rank against its likeness to those
before it."""

from collections.abc import Callable

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.jit import kernel

type Likeness = Callable[[int, Rows], Floats]  # of one row to each of some others

_CHOICES_PER_PLACE = 10
_BLOCK = 25  # a longer list is made this many places at a time, so that its cost grows only with its length


def choices_for(length: int) -> int:
    """How many of the best items a diverse list is chosen from."""
    return length + min(length, _BLOCK) * (_CHOICES_PER_PLACE - 1)


def diverse_places(rows: Rows, length: int, diversity: float, likeness: Likeness) -> Array:
    """The places, among `rows` that are best first, of a list that starts with the best."""
    picks: list[int] = []
    waiting = np.arange(len(rows))
    while count := min(length - len(picks), len(waiting), _BLOCK):
        window = waiting[: _BLOCK * _CHOICES_PER_PLACE]
        choices, overlap, block = rows[window], np.zeros(len(window), np.float32), [0]
        while len(block) < count:
            block.append(_next_pick(overlap, block[-1], likeness(choices.item(block[-1]), choices), diversity))
        picks += window[block].tolist()
        if len(picks) < length:
            waiting = np.delete(waiting, block)
    return np.array(picks, np.intp)


@kernel
def _next_pick(overlap: Floats, last: int, alike: Floats, diversity: float) -> int:
    """`overlap` holds each choice's greatest likeness to a pick, or infinity once it is picked.

    Relevance goes by rank, which means the same for every model.
    """
    overlap[last] = np.inf
    best, best_merit = 0, -np.inf
    for place in range(len(overlap)):
        overlap[place] = max(overlap[place], alike[place])
        merit = (1 - diversity) * (1 - place / (len(overlap) - 1)) - diversity * overlap[place]
        if merit > best_merit:
            best, best_merit = place, merit
    return best

"""Draws negatives: items that a user could have chosen and did not."""

from typing import NamedTuple

import numpy as np

from coawilda.errors import InputError
from coawilda.kernels.arrays import Array, Record, Rows, State, grown
from coawilda.kernels.jit import inline
from coawilda.kernels.numeric import random_below, random_unit
from coawilda.steps import MOST_NEGATIVES

_RECENT = 1 << 16
_TRIES_PER_NEGATIVE = 3

_TALLY = np.dtype([("steps", np.int64), ("met", np.int64), ("recent", np.int64), ("typical_weight", np.float64)])


class Urn(NamedTuple):
    """What kernels see of a `Sampler`."""

    tally: Array
    met: Rows  # every item that has had a step
    is_met: Array
    recent: Rows  # a ring of the latest fresh steps' items
    marks: Array  # scratch: the serial of the last step that ruled each item out
    uniform: int
    popular: int
    seed: int


class Sampler:
    """Each step gets `uniform` negatives from all items met so far, then `popular` ones by recent popularity."""

    def __init__(self, uniform: int, popular: int, seed: int) -> None:
        if uniform + popular > MOST_NEGATIVES:
            raise InputError(f"a step carries at most {MOST_NEGATIVES} negatives, not {uniform + popular}")
        no_rows = np.zeros(0, np.int32)
        tally, recent = np.zeros(1, _TALLY), np.zeros(_RECENT, np.int32)
        self.urn = Urn(tally, no_rows, np.zeros(0, np.bool_), recent, np.zeros(0, np.int64), uniform, popular, seed)

    def reserve(self, items: int) -> None:
        urn = self.urn
        self.urn = urn._replace(
            met=grown(urn.met, items), is_met=grown(urn.is_met, items), marks=grown(urn.marks, items)
        )

    def forget(self, gone: Array) -> None:
        urn = self.urn
        urn.is_met[: len(gone)] &= ~gone
        for name, rows in (("met", urn.met), ("recent", urn.recent)):
            held = rows[: urn.tally[name][0]]
            kept = held[~gone[held]]
            held[:] = 0
            rows[: len(kept)] = kept
            urn.tally[name] = len(kept)

    def state(self) -> State:
        urn = self.urn
        return {
            "tally": urn.tally,
            "met": urn.met[: urn.tally["met"][0]],
            "recent": urn.recent[: urn.tally["recent"][0]],
        }

    def restore(self, state: State) -> None:
        urn = self.urn
        urn.tally[:] = state["tally"]
        urn.met[: len(state["met"])] = state["met"]
        urn.is_met[state["met"]] = True
        urn.recent[: len(state["recent"])] = state["recent"]


@inline
def draw_negatives(urn: Urn, step: Record, seen: Array) -> None:
    """Draw with replacement. A user who has had nearly everything gets fewer."""
    tally, marks = urn.tally[0], urn.marks
    if tally.recent == 0 or urn.uniform + urn.popular == 0:
        return
    for entry in seen:
        marks[entry.item_row] = step.serial

    key, count = step.serial + (urn.seed << 31), 0
    for attempt in range(_TRIES_PER_NEGATIVE * (urn.uniform + urn.popular)):
        if count < urn.uniform:
            row = urn.met[random_below(tally.met, key, attempt)]
        else:  # cubed, so that the last hour weighs more than an hour last week
            back = int(min(tally.recent, _RECENT) * random_unit(key, attempt) ** 3)
            row = urn.recent[(tally.recent - 1 - back) % _RECENT]
        step.negatives[count] = row
        count += marks[row] != step.serial
        if count == urn.uniform + urn.popular:
            break
    step.negative_count = count


@inline
def meet(urn: Urn, item_row: int, weight: float) -> None:
    """Take note of a fresh step."""
    tally = urn.tally[0]
    if not urn.is_met[item_row]:
        urn.is_met[item_row] = True
        urn.met[tally.met] = item_row
        tally.met += 1
    urn.recent[tally.recent % _RECENT] = item_row
    tally.recent += 1
    tally.typical_weight += (weight - tally.typical_weight) / min(tally.recent, _RECENT)

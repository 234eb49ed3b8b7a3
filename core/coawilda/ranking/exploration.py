"""Exploration: noise and a bonus on the scores, in proportion to what is uncertain and to how closed the loop is.

The noise is a hash of the seed, the user, the item and the log's position, so the same log gives the same lists. It is
also a randomised experiment. If lists cause the clicks, chosen items had more than their share of good luck; if users
find items on their own, they had not. That measures how closed the loop is, with no help from the site.
"""

from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows, record_type
from coawilda.kernels.jit import inline, jitable
from coawilda.kernels.numeric import ONE, random_below, rough_log2, scramble
from coawilda.kernels.structs import struct
from coawilda.steps import Selection

LOOP = record_type(
    [
        ("choices", "f8"),  # recent ones
        ("luck", "f8"),  # the sum of their items' noise, in standard deviations
        ("tagged", "f8"),  # those that named the list, reported as shown, that they came from
        ("foreseen", "f8"),  # the running share of new choices that the ranker had near the top
        ("users", "i8"),
    ]
)
_MEMORY = 2000.0  # in choices
_FULL_LUCK = 0.1  # the mean luck at which the loop counts as closed
_PROBE = 0.06  # the noise that is always there, to measure by
_SUSPICIOUS = 0.85  # to foresee more than this share of choices suggests a closed loop, and the probe grows
_STRONG_PROBE = 1.0
_BLIND_NOISE, _INFORMED_NOISE = 1.3, 0.14  # in a closed loop, without impressions and with them
_BONUS = 0.45  # for an item never shown, in a closed loop with impressions


@struct
class Exploration(NamedTuple):
    loop: Array
    evidence: Floats  # by item: the clicks expected from its impressions
    seed: int


@inline
def loop_closure(loop: Array) -> float:
    """From 0, if lists cause none of the choices, to 1. Luck within three standard errors of none counts as none."""
    luck, choices = loop[0].luck, loop[0].choices + 1
    return float(min(max((luck - 3 * np.sqrt(choices)) / _FULL_LUCK, loop[0].tagged) / choices, 1.0))


@inline
def draw_key(exploration: Exploration, user_key: int, serial: int) -> int:
    """It stays the same from a list to its click, and changes before most users are back."""
    bits = max(int(rough_log2(1 + exploration.loop[0].users)) - 5, 3)
    return scramble(user_key + (exploration.seed << 32), (serial >> bits << 6) + bits)


@inline
def count_choice(exploration: Exploration, key: int, item_row: int, is_tagged: bool) -> None:
    loop, keep = exploration.loop[0], 1 - 1 / _MEMORY
    loop.luck = keep * loop.luck + (_uniform(np.uint32(key), np.uint32(item_row)) - 0.5) * np.sqrt(12.0)
    loop.choices = keep * loop.choices + 1
    loop.tagged = keep * loop.tagged + is_tagged


@inline
def count_foresight(exploration: Exploration, was_foreseen: bool) -> None:
    loop = exploration.loop[0]
    loop.foreseen += (was_foreseen - loop.foreseen) / min(loop.choices + 10, 100)


@jitable
def add_exploration(
    exploration: Exploration, key: int, strength: float, informed: float, candidates: Rows, scores: Floats
) -> None:
    """`informed` is from 0 to 1: how well impressions tell what users were shown.

    Without them only noise can keep a user from getting the same list again and again, so there is much more of it.
    """
    closure, evidence = loop_closure(exploration.loop), exploration.evidence
    suspicion = min(max(exploration.loop[0].foreseen - _SUSPICIOUS, 0.0) * 10, 1.0)
    blind = max(suspicion * _STRONG_PROBE, closure * _BLIND_NOISE)
    noise = np.float32(strength * (_PROBE + (1 - informed) * blind + informed * closure * _INFORMED_NOISE))
    bonus = np.float32(strength * closure * informed * _BONUS)
    doubts = np.empty(len(candidates), np.float32)
    for place in range(len(candidates)):
        doubts[place] = evidence[np.uint32(candidates[place])]
    for place in range(len(candidates)):
        gumbel = -rough_log2(-rough_log2(_uniform(np.uint32(key), np.uint32(candidates[place])))) * np.float32(0.693)
        scores[place] += (noise * min(gumbel, np.float32(6)) + bonus) / np.sqrt(ONE + doubts[place])


@jitable
def random_rows(exploration: Exploration, key: int, selection: Selection, item_rows: int, width: int) -> Rows:
    """Candidates that no signal would retrieve, since nothing is known of them."""
    mask, wanted = selection.mask, int(width * loop_closure(exploration.loop))
    rows, count = np.empty(wanted, np.int32), 0
    for draw in range(wanted * item_rows // max(selection.size if len(mask) else item_rows, 1)):
        rows[count] = row = random_below(item_rows, key, draw)
        count += len(mask) == 0 or mask[row]
        if count == wanted:
            break
    return rows[:count]


@inline
def _uniform(key: np.uint32, row: np.uint32) -> np.float32:
    """Between 0 and 1, neither included. It is in 32 bits, so that it vectorises."""
    bits = np.uint32(np.uint32(row * np.uint32(0x9E3779B1)) + key)
    bits = np.uint32(np.uint32(bits ^ np.uint32(bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ np.uint32(bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return (np.float32(np.int32(bits >> np.uint32(16))) + np.float32(0.5)) * np.float32(2.0**-16 * 0.9999)

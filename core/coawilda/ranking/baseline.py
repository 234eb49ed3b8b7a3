"""The clicks that an average item would get from an impression, given where, when and to whom it is shown.

The expectation is a product of factors: for the slot, the length of the list, the times that the user has passed the
item over, and the item's age. Each is the clicks of its class over those that the other factors expect, so all are
learned from the data.
"""

import numpy as np

from coawilda.kernels.arrays import Array, Doubles
from coawilda.kernels.jit import inline
from coawilda.kernels.numeric import rough_log2

CLASSES = 32
_OVERALL, _SLOT, _LENGTH, _PASSES, _AGE = range(5)
_EXPECTED, _CLICKS = range(2)
_PRIOR_CLICKS = 20.0
_USER_PRIOR_CLICKS = 3.0
_MEMORY = 20_000.0  # clicks, after which all counts halve so that they can change
_USER_DEPTH = 128

Classes = tuple[int, int, int, int, int]  # one for each factor


def new_baseline() -> Doubles:
    """By factor and class: the clicks expected, and those got. It starts from one click in twenty."""
    counts = np.zeros((5, CLASSES, 2))
    counts[_OVERALL, 0] = 100, 5
    return counts


@inline
def classes_of(slot: int, length: int, passes: int, age: float) -> Classes:
    age_class = min(int(2 * rough_log2(1 + max(age, 0.0) / 7200)), CLASSES - 1)
    return 0, min(slot, CLASSES - 1), length_class(length), min(passes, 4), age_class


@inline
def length_class(length: int) -> int:
    return min(int(4 * np.log2(length)), CLASSES - 1)


@inline
def click_rate(counts: Doubles) -> float:
    return float(counts[_OVERALL, 0, _CLICKS] / counts[_OVERALL, 0, _EXPECTED])


@inline
def user_factor(counts: Doubles, shown: Array) -> float:
    """How much more than others this user clicks on what they are shown."""
    clicks, latest = 0, shown[-_USER_DEPTH:]
    for entry in latest:
        clicks += entry.is_clicked
    return float((clicks + _USER_PRIOR_CLICKS) / (len(latest) * click_rate(counts) + _USER_PRIOR_CLICKS))


@inline
def count_impression(counts: Doubles, classes: Classes, user: float) -> float:
    """Returns the clicks expected from it."""
    expected = click_rate(counts) * user
    for factor in range(_SLOT, len(counts)):
        expected *= _factor(counts, factor, classes[factor])
    counts[_OVERALL, 0, _EXPECTED] += 1
    for factor in range(_SLOT, len(counts)):
        counts[factor, classes[factor], _EXPECTED] += expected / _factor(counts, factor, classes[factor])
    return min(expected, 1.0)


@inline
def count_click(counts: Doubles, classes: Classes) -> None:
    is_full = counts[_OVERALL, 0, _CLICKS] >= _MEMORY
    for factor in range(len(counts)):
        for each in range(CLASSES if is_full else 0):
            counts[factor, each, _EXPECTED] /= 2
            counts[factor, each, _CLICKS] /= 2
        counts[factor, classes[factor], _CLICKS] += 1


@inline
def _factor(counts: Doubles, factor: int, its_class: int) -> float:
    clicks, expected = counts[factor, its_class, _CLICKS], counts[factor, its_class, _EXPECTED]
    return float((clicks + _PRIOR_CLICKS) / (expected + _PRIOR_CLICKS))

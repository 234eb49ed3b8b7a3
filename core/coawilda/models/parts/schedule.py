"""When periodic models retrain.

A retraining refines the model in place, a fixed amount at each of the steps that follow its start. So no step takes
long, and the model at any step does not depend on how steps were batched.
"""

import numpy as np

from coawilda.kernels.arrays import Array, Record, record_type
from coawilda.kernels.jit import inline

_FIRST = 32  # steps

_SCHEDULE = record_type(
    [
        ("period", np.float64),  # seconds
        ("passes", np.int64),
        ("pace", np.int64),
        ("begun_period", np.float64),  # the number of the period in which the last retraining began
        ("begun_serial", np.int64),
        ("left", np.int64),  # of the retraining under way, in units that the model chooses
    ]
)


def new_schedule(period_hours: float, passes: int, pace: int) -> Array:
    return np.array([(period_hours * 3600, passes, pace, 0, 0, 0)], _SCHEDULE)


@inline
def begins(schedule: Record, step: Record) -> bool:
    """Whether a retraining begins at this step, in which case the caller sets `left`.

    One is due in each new period, however far and whichever way the clock has leapt. One is also due whenever the
    stream has doubled, so that a young model need not wait out a period, nor one whose events have no times.
    """
    period = np.floor(step.now / schedule.period)
    due = period != schedule.begun_period or step.serial >= 2 * schedule.begun_serial
    if schedule.left > 0 or step.serial < _FIRST or not due:
        return False
    schedule.begun_period, schedule.begun_serial = period, step.serial
    return True

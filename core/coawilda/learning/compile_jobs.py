"""Splits the first start's compiling into jobs, which separate processes can run to fill the kernel cache."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coawilda.config import Config
from coawilda.data.facts import TOUCH, Facts
from coawilda.events import Item
from coawilda.kernels.arrays import NO_ROWS
from coawilda.kernels.ragged import warm_up_lists
from coawilda.kernels.structs import CompilePlan
from coawilda.learning.learner import Learner
from coawilda.learning.loop import compiled_learn_touches, compiled_top_items
from coawilda.learning.runtime import Runtime
from coawilda.learning.writer import Writer
from coawilda.pipeline.query import ANY_REQUEST


def compile_jobs(config: Config) -> list[Callable[[], object]]:
    """The same list in every process, roughly longest first. `Recommender.warm_up` compiles whatever it leaves."""
    plan = CompilePlan()
    runtime = Runtime(Facts(config), Learner(config, watch_text=True), structs=plan)
    if runtime.is_compiled:
        plan.add_call(compiled_top_items, runtime.tables, ANY_REQUEST[:])
        plan.add_call(compiled_learn_touches, runtime.tables, np.zeros(0, TOUCH), 0.0, NO_ROWS, NO_ROWS)
    # The plan meets the signals before the loops that call them, which take far longer.
    return [*reversed(plan.jobs()), partial(_compile_for_items, config), warm_up_lists]


def _compile_for_items(config: Config) -> None:
    runtime = Runtime(Facts(config), Learner(config, watch_text=True))
    runtime.learner.topics.warm_up()
    Writer(runtime).apply([Item("tea", "green tea", categories=("drinks",), timestamp=0.0)], None)

"""Prints the kernels that real work needs and `warm_up` did not load, for each model given as JSON.

It needs a process of its own, and each model a fork of that, because a kernel stays loaded.
"""

import gc
import json
import multiprocessing
import sys

from numba.core.dispatcher import Dispatcher

from coawilda import Recommender
from tests.support.events import mixed_events


def loaded_kernels():
    kernels = [found for found in gc.get_objects() if isinstance(found, Dispatcher) and "coawilda" in found.__module__]
    return {f"{kernel.__module__}.{kernel.__qualname__}{types}" for kernel in kernels for types in kernel.signatures}


def late_kernels(name, params):
    recommender = Recommender(name, **params)
    recommender.warm_up()
    warm = loaded_kernels()
    recommender.apply(mixed_events(600))
    for user in range(5):
        recommender.recommend(f"u{user}", explain=True, include_seen=user % 2 == 0)
    best = recommender.recommend(n=2).item_ids
    recommender.recommend(recent_items=best, diversity=0.5)
    recommender.similar(best[0])
    return [f"{name}: {kernel}\n" for kernel in loaded_kernels() - warm]


if __name__ == "__main__":
    Recommender("random").warm_up()  # what all models share, once
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for lines in pool.starmap(late_kernels, json.loads(sys.argv[1]), chunksize=1):
            sys.stdout.writelines(lines)

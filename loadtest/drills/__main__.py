"""Runs the fault drills: python -m loadtest.drills [NAME]..."""

import argparse
import sys
import traceback
from functools import partial

from loadtest.drills.damage import damaged_snapshots
from loadtest.drills.network import failover, lost_replies
from loadtest.drills.outages import disk_full, emptied_folder, redis_outages
from loadtest.drills.overload import overload
from loadtest.drills.signals import kills, sigterm

PATIENCE_SECONDS = 5  # for a 503


def drills(options):
    """Each drill's variants, by name."""

    def on_stores(drill, **arguments):
        return {store: partial(drill, store, **arguments) for store in options.store or ("sqlite", "redis")}

    return {
        "kills": on_stores(kills, count=options.kills, workers=options.workers),
        "sigterm": on_stores(sigterm, workers=options.workers),
        "outages": {"redis": partial(redis_outages, PATIENCE_SECONDS)},
        "disk-full": {"sqlite": partial(disk_full, PATIENCE_SECONDS, options.small_disk)},
        "emptied": {"sqlite": partial(emptied_folder, options.workers, times=20)},
        "lost-replies": {"redis": partial(lost_replies, 200)},
        "damage": on_stores(damaged_snapshots),
        "overload": on_stores(overload, seconds=options.seconds),
        "failover": {"primary killed": failover, "planned": partial(failover, planned=True)},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the drills to run (default: all)")
    parser.add_argument("--store", action="append", choices=["sqlite", "redis"], help="for drills that run on either")
    parser.add_argument("--kills", type=int, default=200, help="per store")
    parser.add_argument("--workers", type=int, default=1, help="for kills, sigterm and emptied")
    parser.add_argument("--seconds", type=float, default=60, help="of overload")
    parser.add_argument("--small-disk", help="a folder on a file system of at most 1 GiB, which disk-full may fill")
    options = parser.parse_args()
    known = drills(options)
    if not known.keys() >= set(options.names):
        parser.error(f"the drills are {', '.join(known)}")
    failures = 0
    for name in options.names or known:
        for variant, drill in known[name].items():
            try:
                print(f"ok     {name} ({variant}): {drill()}", flush=True)
            except AssertionError, RuntimeError, TimeoutError:
                print(f"FAILED {name} ({variant}): {traceback.format_exc()}", flush=True)
                failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())

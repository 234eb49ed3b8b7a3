"""Runs the benchmarks, all or by name. Give them the machine to themselves."""

import argparse
from pathlib import Path

from loadtest import large_requests, latency, memory, operations, quality, scaling, stalls, throughput, uploads

# Each with the options that it needs.
BENCHMARKS = {
    "reads": (throughput.reads, []),
    "writes": (throughput.writes, []),
    "impressions": (throughput.impressions, []),
    "visits": (throughput.visits, ["vowpal"]),
    "rtrec": (throughput.rtrec, ["data", "rtrec"]),
    "evaluate": (throughput.evaluate, ["data", "alpenglow", "alpenglow_script"]),
    "latency": (latency.latency, []),
    "operations": (operations.operations, []),
    "starting": (operations.starting, []),
    "short-lists": (quality.short_lists, ["data"]),
    "ablation": (quality.ablation, ["data"]),
    "bad-dates": (quality.bad_dates, ["data"]),
    "million-items": (latency.million_items, []),
    "million-users": (memory.million_users, []),
    "stalls": (stalls.stalls, []),
    "scaling": (scaling.scaling, []),
    "uploads": (uploads.uploads, []),
    "large-requests": (large_requests.large_requests, []),
    "soak": (memory.soak, []),
}

parser = argparse.ArgumentParser("python -m loadtest", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument("--data", type=Path, help="holds the stream folders ml-100k, deskdrop, beer and online-retail")
parser.add_argument("--rtrec", help="a Python that has rtrec and uvicorn[standard]")
parser.add_argument("--vowpal", help="a Python that has vowpalwabbit")
parser.add_argument("--alpenglow", help="a Python that has Alpenglow")
parser.add_argument("--alpenglow-script", help="runs one Alpenglow experiment and prints its figures as JSON")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

for name in options.names or BENCHMARKS:
    run, needs = BENCHMARKS[name]
    print(f"\n== {name}", flush=True)
    if missing := [f"--{need.replace('_', '-')}" for need in needs if not getattr(options, need)]:
        print(f"not run: it needs {' and '.join(missing)}")
    else:
        run(options)

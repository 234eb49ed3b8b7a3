"""Tests the two papers' claims about ranking, over several seeds, and prints tables in Markdown.

python -m loadtest.claims FOLDER... [--seeds N ...] [--every N] [--only coawilda|alpenglow|retraining ...]
"""

import argparse
import math
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from coawilda import Config
from coawilda.datasets.generated import news_stream
from coawilda.datasets.reader import read_stream
from coawilda.evaluation import Protocol, evaluate
from coawilda.evaluation.metrics import difference, gains
from coawilda.evaluation.text import find_drifts
from coawilda.models.batch import BatchOnlineParams
from coawilda.models.coawilda import CoAwildaParams

CLAIMED_ORDER = ["coawilda", "colda", "isgd", "knn", "awilda", "random"]  # of the CoAWILDA paper, best first
AFTER_A_DRIFT = 500  # scored events


def coawilda_paper(stream, seeds, every):
    """The paper gives each model other parameters, so two controls have CoAWILDA's and lack one thing each."""
    shared = CoAwildaParams().model_dump()
    controls = {
        "no drift": Config(model="colda", params=shared),
        "no text": Config(model="isgd", params=shared | {"dimension": Config().topics.count}),
    }
    runs = run(stream, {name: name for name in CLAIMED_ORDER} | controls, seeds, Protocol.paper(every))
    print_scores(runs, "dcg")
    print_claims(runs, [*pairwise(CLAIMED_ORDER), *(("coawilda", name) for name in controls)], math.inf)


def alpenglow_paper(stream, seeds, every):
    """The online model is `batch-online` without its retrainings. `factor` is the same, with its own defaults."""
    both = BatchOnlineParams()
    online = both.model_dump(include={"dimension", "penalty", "spread", "negatives"}) | {"rate": both.online_rate}
    models = {"batch-online": "batch-online", "batch": "batch", "online": Config(model="factor", params=online)}
    runs = run(stream, models | {"factor": "factor"}, seeds, Protocol(every=every, sample=0))
    print_scores(runs, "dcg@100")
    print_claims(runs, [("batch-online", alone) for alone in ("batch", "online", "factor")], 100)


def retraining(stream, seeds, every):
    """The blend against a twin that ignores drift, just after each one. Drifts are few, so every event is scored."""
    models = {"blend": Config(), "twin": Config(topics={"adaptive": False})}
    rows = []
    for seed, results in zip(seeds, run(stream, models, seeds, Protocol(start=0, sample=0)), strict=True):
        tests = results["blend"].test_set.tests
        times = [episode.time for episode in find_drifts(stream, Config(seed=seed)).episodes]
        starts = [start for start in tests["time"].searchsorted(times) if 0 < start < len(tests)]
        after = np.zeros(len(tests), bool)
        for start in starts:
            after[start : start + AFTER_A_DRIFT] = True
        if starts:
            blend, twin = (gains(results[name].ranks[after], 100) for name in models)
            lead, low, high = difference(blend - twin, tests["user"][after])
            rows.append([seed, len(starts), len(blend), f"{lead:+.4f}", f"{low:+.4f} to {high:+.4f}"])
        else:
            rows.append([seed, 0, 0, "", ""])
    print_table(["seed", "drifts", "events", "dcg@100, less the twin's", "95% interval"], rows)


def run(stream, models, seeds, protocol):
    """For each seed, the results by label."""
    return [
        {result.model: result for result in evaluate(stream, models, settings={"seed": seed}, protocol=protocol)}
        for seed in seeds
    ]


def print_scores(runs, measure):
    rows = []
    for name, first in runs[0].items():
        values = [results[name][measure] for results in runs]
        recall = fmean(results[name]["recall@10"] for results in runs)
        spread = f"{min(values):.4f} to {max(values):.4f}"
        rows.append([name, first["scored"], f"{fmean(values):.4f}", spread, f"{recall:.4f}"])
    print_table(["model", "scored", measure, "over seeds", "recall@10"], rows)


def print_claims(runs, pairs, cutoff):
    rows = []
    for better, worse in pairs:
        leads = [results[better].lead_over(results[worse], cutoff) for results in runs]
        rows.append([f"{better} > {worse}", f"{fmean(lead.value for lead in leads):+.4f}", verdict(leads)])
    print_table(["claim", "lead", "verdict"], rows)


def verdict(leads):
    """A claim is settled only if the paired 95% interval lies on the same side of zero for every seed."""
    if all(lead.low > 0 for lead in leads):
        return "holds"
    return "reversed" if all(lead.high < 0 for lead in leads) else "not shown"


def print_table(columns, rows):
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


CHECKS = {"coawilda": coawilda_paper, "alpenglow": alpenglow_paper, "retraining": retraining}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="stream folders; `generated` is the demo's news")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--every", type=int, default=5, help="score one in this many eligible events")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    arguments = parser.parse_args()
    for folder in arguments.folders:
        stream = news_stream(items=2000) if folder == Path("generated") else read_stream(folder)
        for name in arguments.only:
            print(f"## {folder.name}: {name}\n")
            CHECKS[name](stream, arguments.seeds, arguments.every)


if __name__ == "__main__":
    main()

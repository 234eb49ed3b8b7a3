"""Prints DCG@100 for each model of the two papers on a stream, beside Alpenglow's where the peer runs that model.

python -m loadtest.paper_models FOLDER [--peer PYTHON SCRIPT] [--model NAME]...

`PYTHON SCRIPT FOLDER NAME` must print a JSON object with "dcg@100", for the same events as `evaluate` scores.
Exits with 1 if a model falls more than 0.003 short of the peer.
"""

import argparse
import json
import subprocess
import sys

from coawilda import Config
from coawilda.datasets.reader import read_stream
from coawilda.evaluation import evaluate
from coawilda.models.registry import MODEL_NAMES

TOLERANCE = 0.003
CONFIGS = {name: Config(model=name) for name in MODEL_NAMES if name != "blend"}
CONFIGS["window"] = Config(model="popularity", params={"window_hours": 3})  # the peer's window
PEER_MODELS = ("window", "transition", "neighbours", "factor", "svdpp")


def peer_dcg(peer, folder, name):
    output = subprocess.run([*peer, folder, name], capture_output=True, text=True)
    if output.returncode:
        sys.exit(f"the peer failed on {name}:\n{output.stderr[-2000:]}")
    return json.loads(output.stdout)["dcg@100"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", help="a stream folder")
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "SCRIPT"), help="Alpenglow's interpreter and script")
    parser.add_argument("--model", action="append", choices=CONFIGS, help="by default, all")
    arguments = parser.parse_args()

    stream, short = read_stream(arguments.folder), []
    print(f"{'model':14}{'ours':>8}{'Alpenglow':>11}")
    for name in arguments.model or CONFIGS:
        ours = evaluate(stream, CONFIGS[name])[0]["dcg@100"]
        line = f"{name:14}{ours:8.4f}"
        if arguments.peer and name in PEER_MODELS:
            theirs = peer_dcg(arguments.peer, arguments.folder, name)
            line += f"{theirs:11.4f}"
            if ours < theirs - TOLERANCE:
                short.append(name)
        print(line, flush=True)
    if short:
        sys.exit(f"more than {TOLERANCE} short of Alpenglow: {', '.join(short)}")


if __name__ == "__main__":
    main()

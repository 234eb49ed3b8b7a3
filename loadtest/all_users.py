"""Times `coawilda recommend --all-users` on a generated shop: python -m loadtest.all_users"""

import argparse
import tempfile
import time
from pathlib import Path

from coawilda_app.client import Client
from loadtest import shop
from tests.support.service import Service, run_command

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--users", type=int, default=50_000)
parser.add_argument("--items", type=int, default=10_000)
parser.add_argument("--workers", default="1")
options = parser.parse_args()

with Service("--workers", options.workers) as service, Client(service.url) as client:
    client.add_items(shop.items(options.items))
    written = client.add_interactions(shop.visits(5 * options.users, options.users, options.items))
    users = client.stats(after=written.position).users
    for ending in ("csv", "jsonl", "parquet"):
        with tempfile.TemporaryDirectory() as folder:
            start, output = time.perf_counter(), Path(folder) / f"lists.{ending}"
            run_command("recommend", "--all-users", "--url", service.url, "--output", output).check_returncode()
            print(f"{ending}: {users / (time.perf_counter() - start):,.0f} users a second, start-up included")

"""Ways to put load on a server and to watch it."""

import os
import re
import statistics
import subprocess
from itertools import groupby, islice
from pathlib import Path

from coawilda import Item
from coawilda_app.client.encoding import to_fields, to_json

_SCRIPT = Path(__file__).with_name("requests.lua")
_ROUNDS = 3


def wrk(url, path, body="", *, users=2, items=2, connections=64, seconds=3):
    """Requests a second. Any answer but 2xx is an error."""
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{_SCRIPT}"]
    arguments = ["POST" if body else "GET", path, body, str(users), str(items)]
    output = subprocess.check_output(["wrk", *options, url, "--", *arguments], text=True)
    if "Non-2xx" in output or "Socket errors" in output:
        raise RuntimeError(output)
    return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def side_by_side(ours, theirs):
    """The median of each, taking turns so that both meet the same noise."""
    return [statistics.median(rates) for rates in zip(*((ours(), theirs()) for _ in range(_ROUNDS)), strict=True)]


def bodies(events, size=1000):
    """The path and the JSON of each batch."""
    for kind, run in groupby(events, type):
        while batch := list(islice(run, size)):
            yield "/items" if kind is Item else "/interactions", to_json([to_fields(event) for event in batch])


def post(service, batches):
    for path, body in batches:
        service.http.post(path, content=body, timeout=600).raise_for_status()


def megabytes(service, field="VmRSS"):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def cpu_seconds(service):
    """Of the service's process and its workers."""
    pid = service.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    statuses = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in (pid, *children))
    return sum(int(fields[11]) + int(fields[12]) for fields in statuses) / os.sysconf("SC_CLK_TCK")


def metric(service, name):
    return float(re.search(rf"^coawilda_{name} (\S+)", service.http.get("/metrics").text, re.MULTILINE)[1])


def report(work, ours, theirs):
    print(f"{work:46}{ours:10,.0f}/s, peer {theirs:8,.0f}/s: {ours / theirs:5.2f}×", flush=True)

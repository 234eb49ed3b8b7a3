"""A small drill of each kind. How long a refusal takes is left to the full drills."""

import sys

import pytest

from loadtest.drills.damage import damaged_snapshots
from loadtest.drills.network import failover, lost_replies
from loadtest.drills.outages import disk_full, emptied_folder, redis_outages
from loadtest.drills.overload import overload
from loadtest.drills.signals import kills, sigterm
from tests.support.stored_bytes import truncated

pytestmark = pytest.mark.usefixtures("needs_redis")

PATIENCE = 30


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_kill_9_loses_nothing_and_changes_no_list(store):
    kills(store, count=1)


def test_sigterm_under_load():
    sigterm("sqlite")


def test_redis_down_frozen_and_out_of_memory():
    redis_outages(PATIENCE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process's files")
def test_a_full_disk():
    disk_full(PATIENCE)


def test_a_folder_emptied_under_two_workers():
    emptied_folder(workers=2, times=2)


def test_lost_replies():
    lost_replies(10)


def test_damaged_snapshots():
    damaged_snapshots("sqlite", [truncated])


def test_back_pressure():
    overload("sqlite", seconds=0.5, connections=8, batch=5000, queue=5000)


def test_sentinel_failover():
    failover(sentinels=1)

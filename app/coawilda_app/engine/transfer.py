"""Moves the whole state between a store and a file, which is the one that `Recommender.save` writes."""

import asyncio
import os
import secrets
from contextlib import closing
from pathlib import Path

from coawilda.errors import InputError
from coawilda.recommender import Recommender
from coawilda_app.engine.applier import Applier
from coawilda_app.engine.connection import StoreConnection
from coawilda_app.engine.follower import Follower
from coawilda_app.engine.snapshots import write_draft
from coawilda_app.engine.state import ReplicaState
from coawilda_app.engine.worker_group import WorkerGroup
from coawilda_app.store import open_store
from coawilda_app.store.base import Mark, Store
from coawilda_app.store.folder import DATABASE, claim_folder, is_store_file, move_durably
from coawilda_app.store.settings import StoreSettings


def read_state(settings: StoreSettings) -> ReplicaState:
    """Recover as a replica would. It takes no lock and changes no data, so a service may be running."""
    if settings.redis_url is None and not (settings.data_dir / DATABASE).exists():
        raise InputError(f"there is no data in {settings.data_dir}")
    with closing(StoreConnection(open_store(settings), settings.store_timeout_seconds)) as connection:
        if connection.store.head() is None:
            raise InputError("the store holds no data")
        workers = WorkerGroup()
        follower = Follower(connection, workers, Applier(workers))
        asyncio.run(follower.recover())
        return follower.state


def export_file(settings: StoreSettings, path: Path) -> Recommender:
    """An earlier file at `path` stays until the new one is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} is not the name of a file in an existing folder")
    if is_store_file(path):
        raise InputError(f"{path} is a name that the store in that folder uses: choose another")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(0o600)  # it will hold users' histories
        recommender = read_state(settings).recommender
        with draft.open("wb") as file:
            recommender.save(file)
        move_durably(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return recommender


def import_file(settings: StoreSettings, path: Path, force: bool) -> Recommender:
    """What the store held stays until the new state is whole."""
    recommender = Recommender.load(path)
    with claim_folder(settings), closing(open_store(settings)) as store:
        store.check_durability()
        if not (force or store.is_blank()):
            raise InputError("the store already holds data: add --force to replace it")
        head = store.head()
        # A new log, so that no running replica takes it for its own. Positions that clients hold stay valid.
        name = secrets.token_hex(8)
        _write_twice(store, ReplicaState(recommender, Mark(name, head.position + 1 if head else 1, name)), head)
    return recommender


def _write_twice(store: Store, state: ReplicaState, head: Mark | None) -> None:
    """With no log to fall back on, only a second snapshot makes up for a corrupt one."""
    with store.lease() as held:
        if not held:
            raise InputError("a service is writing a snapshot to this store: stop it, then try again")
        first = write_draft(store, state)
        store.replace(first.name, first.encode(), first.mark, head)
        store.purge()
        second = write_draft(store, state)
        store.publish(second.name, second.encode(), second.mark, first.name, first.mark.position)

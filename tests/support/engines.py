"""Engines in the test's own event loop."""

import asyncio
import gc
from contextlib import asynccontextmanager, closing

from coawilda_app.engine import Engine, Unavailable
from coawilda_app.engine.snapshots import intact_manifests
from coawilda_app.settings import load_settings
from coawilda_app.store import open_store

PATIENCE = 60


@asynccontextmanager
async def running(store_settings, workers=None, *, crash=False, **settings):
    """With `crash`, the engine leaves no last snapshot."""
    engine = Engine(load_settings(**{"store_timeout_seconds": 30, **store_settings, **settings}), workers)
    await engine.start()
    gc.unfreeze()  # a service runs one engine for good, but here each would stay in memory after its test
    gc.collect()
    try:
        yield engine
    finally:
        if crash:
            engine._snapshots.finish = lambda: asyncio.sleep(0)
        await engine.stop()


def store_of(store_settings):
    return closing(open_store(load_settings(**store_settings)))


def snapshots_of(store_settings):
    with store_of(store_settings) as store:
        return intact_manifests(store.manifests())


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def write_eventually(engine, events):
    async with asyncio.timeout(PATIENCE):
        while True:
            try:
                return await engine.write(events)
            except Unavailable:
                await asyncio.sleep(0.05)

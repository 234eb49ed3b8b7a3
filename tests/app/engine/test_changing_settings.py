import asyncio
import sys

import pytest

from coawilda import Config, Recommender
from coawilda.errors import InputError
from coawilda.events import Interaction
from coawilda_app.engine.entries import EntryEncoder
from coawilda_app.engine.follower import Follower
from coawilda_app.engine.transfer import read_state
from coawilda_app.store.settings import StoreSettings
from tests.support.engines import running, snapshots_of, store_of, until
from tests.support.events import mixed_events

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(tmp_path):
    return {"data_dir": tmp_path / "data"}


async def test_a_rebuild_that_runs_out_of_memory_leaves_the_old_state_usable(store_settings, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    async with running(store_settings) as engine:
        await engine.write(mixed_events(100))
    monkeypatch.setattr(Recommender, "reconfigured", exhausted)
    with pytest.raises(InputError, match="more memory"):
        async with running(store_settings, seed=5):
            pass
    exported = await asyncio.to_thread(read_state, StoreSettings(**store_settings))
    async with running(store_settings) as restarted:
        assert restarted.recommender.digest() == exported.recommender.digest() == engine.recommender.digest()


async def test_a_change_is_rebuilt_once_and_saved_at_once(folder, monkeypatch):
    async with running(folder) as engine:
        await engine.write(mixed_events(100))
    rebuilds, reconfigured = [], Recommender.reconfigured
    monkeypatch.setattr(Recommender, "reconfigured", lambda *given: rebuilds.append(1) or reconfigured(*given))
    async with running(folder, crash=True, seed=5) as engine:
        await until(lambda: snapshots_of(folder)[0].mark.position == engine.status().applied)
    async with running(folder) as engine:
        assert (engine.recommender.config.seed, len(rebuilds)) == (5, 1)


async def test_writes_that_land_during_a_rebuild_are_in_the_new_model(redis_server, monkeypatch):
    redis, prepare = {"redis_url": redis_server.url}, Follower.prepare

    async def interrupted(*given):
        await prepare(*given)
        await old.write([Interaction("ann", "i1")])

    monkeypatch.setattr(Follower, "prepare", interrupted)
    async with running(redis) as old:
        await old.write(mixed_events(100))
        async with running(redis, seed=5) as new:
            await old.catch_up(new.status().applied)
            assert new.recommender.history("ann")
            assert new.recommender.digest() == old.recommender.digest()


@pytest.fixture
def own_model(tmp_path, monkeypatch):
    """The name of a model whose module can be imported, but has not been."""
    module = f"shop_{tmp_path.name}"
    (tmp_path / f"{module}.py").write_text("from tests.support.toy_models import Alike\nclass Own(Alike): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    return f"{module}:Own"


@pytest.mark.parametrize("first", [True, False], ids=["first entry", "later entry"])
@pytest.mark.parametrize("as_signal", [False, True], ids=["model", "signal"])
async def test_a_log_imports_only_a_model_that_the_operator_named(folder, own_model, first, as_signal):
    config = Config(params={"signals": ["recency", own_model]}) if as_signal else Config(model=own_model)
    encoder = EntryEncoder()
    with store_of(folder) as store:
        store.begin(encoder.configuration(config if first else Config())[1])
        store.append(encoder.configuration(config)[1], store.head())
    with pytest.raises(InputError, match=own_model):
        async with running(folder):
            pass
    assert own_model.split(":")[0] not in sys.modules
    async with running(folder, allowed_models=f"other:Model, {own_model}") as engine:
        assert engine.recommender.config == config

"""Snapshots that are truncated or corrupt."""

from loadtest.drills.traffic import Traffic, deployment, lists
from tests.support.engines import snapshots_of
from tests.support.stored_bytes import damage_snapshot, flipped, truncated


def damaged_snapshots(store, damages=(truncated, flipped)):
    with deployment(store) as (service, redis):
        where = {"redis_url": redis.url} if redis else {"data_dir": service.data_dir}
        with Traffic(service.url) as traffic:
            traffic.wait_for(300)
            service.stop()
            service.start()
            traffic.wait_for(300)
        before = lists(service)
        for how in damages:
            service.stop()
            damage_snapshot(snapshots_of(where)[0].name, how, **where)
            assert lists(service.start()) == before, f"the lists changed after a snapshot was {how.__name__}"
        summary = traffic.verify(service)

        service.stop()
        for snapshot in snapshots_of(where):
            damage_snapshot(snapshot.name, flipped, **where)
        service.launch()
        assert service.process.wait(120) == 1, "it started with no usable snapshot"
        assert "error: cannot recover" in service.output(), service.output()
        return f"fell back with identical lists; {summary}; refused to start with both snapshots corrupt"

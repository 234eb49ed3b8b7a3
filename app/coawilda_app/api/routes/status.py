"""How the service and its model are doing. These are called seldom, so they are ordinary FastAPI routes."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from coawilda.recommender import Recommender
from coawilda.topics.episodes import Episode, Status, Topic
from coawilda_app.api.answers import Json, documented
from coawilda_app.api.fields import Position
from coawilda_app.api.service import Service
from coawilda_app.engine import Unavailable
from coawilda_app.monitoring.behaviour import BehaviourStatus
from coawilda_app.monitoring.metrics import exposition
from coawilda_app.monitoring.overview import Counts, Overview, counts, overview

_SCRAPE_WAIT_SECONDS = 1


class DriftReport(Struct):
    """Episodes, oldest first, and the detectors' state. `titles` has the title of each example item, by id."""

    events: list[Episode]
    titles: dict[str, str]
    text: Status
    behaviour: BehaviourStatus


class TopicReport(Struct):
    """Empty until there is enough text to fit topics."""

    topics: list[Topic]


class Health(Struct):
    status: str


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _admit(request: Request, service: TheService) -> None:
    service.guard.admit(dict(request.scope["headers"]), writes=False)


async def _current(service: TheService, after: Annotated[Position | None, Query()] = None) -> Recommender:
    return await service.current(after)


Current = Annotated[Recommender, Depends(_current)]

reports = APIRouter(tags=["Status"], dependencies=[Depends(_admit)])
probes = APIRouter(tags=["Status"])


@reports.get("/stats", summary="Count items, users and each type of interaction", responses=documented(Counts))
async def stats(service: TheService, _: Current) -> Response:
    return Json(counts(service.engine))


@reports.get("/topics", summary="List the topics", responses=documented(TopicReport))
async def topics(recommender: Current, words: Annotated[int, Query(ge=1, le=50)] = 10) -> Response:
    return Json(TopicReport(recommender.topics.describe(words)))


@reports.get("/drift", summary="List changes in text and in behaviour", responses=documented(DriftReport))
async def drift(service: TheService, recommender: Current) -> Response:
    behaviour = service.monitor.behaviour
    episodes = sorted([*recommender.topics.episodes, *behaviour.episodes()], key=lambda episode: episode.position)
    examples = (item_id for episode in episodes for item_id in episode.examples_before + episode.examples_after)
    titles = {item.item_id: item.title for item in map(recommender.item, examples) if item}
    return Json(DriftReport(episodes, titles, recommender.topics.status(), behaviour.status()))


@reports.get("/overview", summary="Get all that the console polls", responses=documented(Overview))
async def get_overview(service: TheService) -> Response:
    return Json(await _overview(service))


@reports.get("/metrics", summary="Get the metrics, for Prometheus", responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: TheService) -> Response:
    return Response(exposition(await _overview(service)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _overview(service: Service) -> Overview:
    """Catches up if it can, so that counters never step back between workers. In trouble it answers all the same."""
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(_SCRAPE_WAIT_SECONDS):
            await service.current()
    return overview(service.engine, service.monitor)


@probes.get("/healthz", summary="Check that it needs no restart", responses=documented(Health))
async def healthz(service: TheService) -> Response:
    if service.engine.has_ended:
        raise Unavailable("the service has stopped and must be restarted; its log says why")
    return Json(Health("ok"))


@probes.get("/readyz", summary="Check that it is recovered and compiled", responses=documented(Health))
async def readyz(service: TheService) -> Response:
    service.require_ready()
    return Json(Health("ready"))

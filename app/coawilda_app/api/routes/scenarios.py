"""Stored sets of list options, and the A/B tests between their variants."""

from typing import Any

from msgspec import Struct

from coawilda.events import Scenario, ScenarioDeletion, Variant
from coawilda.scenarios.report import Report
from coawilda_app.api.errors import unknown
from coawilda_app.api.inputs import Read, ReadScenario, ScenarioBody, ScenarioName
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.validation import Body, Query
from coawilda_app.engine import Receipt

routes = Routes("Scenarios")

_BODY = Body(
    ScenarioBody,
    options={"options": {"n": 6, "diversity": 0.3}},
    test={"variants": {"a": {"share": 0.8}, "b": {"share": 0.2, "options": {"ranker": "trending"}}}},
)


class ScenarioDescription(Struct):
    """A scenario as it is stored, in a form that `PUT` takes."""

    name: str
    options: dict[str, Any]
    variants: dict[str, Variant]


class ScenarioList(Struct):
    """In the order of their names."""

    scenarios: list[ScenarioDescription]


@routes.add("GET", "/scenarios", query=Query(Read))
async def list_scenarios(service: Service, given: dict[str, Any]) -> ScenarioList:
    """List the scenarios"""
    return ScenarioList(list(map(_described, (await service.current(given.get("after"))).scenarios())))


@routes.add("PUT", "/scenario", name="set_scenario_by_query", query=Query(ScenarioName), body=_BODY, key="write")
@routes.add("PUT", "/scenarios/{name}", body=_BODY, key="write")
async def set_scenario(service: Service, given: dict[str, Any]) -> Receipt:
    """Store or replace a scenario"""
    return await service.engine.write([(await service.current()).check_scenario(**given)])


@routes.add("GET", "/scenario", name="get_scenario_by_query", query=Query(ReadScenario))
@routes.add("GET", "/scenarios/{name}", query=Query(Read))
async def get_scenario(service: Service, given: dict[str, Any]) -> ScenarioDescription:
    """Get a scenario"""
    scenario = (await service.current(given.get("after"))).scenario(given["name"])
    if scenario is None:
        raise unknown("scenario")
    return _described(scenario)


@routes.add("DELETE", "/scenario", name="delete_scenario_by_query", query=Query(ScenarioName), key="write")
@routes.add("DELETE", "/scenarios/{name}", key="write")
async def delete_scenario(service: Service, given: dict[str, str]) -> Receipt:
    """Delete a scenario and the results of its tests

    Deleting an unknown scenario succeeds, so a retry is safe.
    """
    return await service.engine.write([ScenarioDeletion(given["name"])])


@routes.add("GET", "/scenario/report", name="scenario_report_by_query", query=Query(ReadScenario))
@routes.add("GET", "/scenarios/{name}/report", query=Query(Read))
async def scenario_report(service: Service, given: dict[str, Any]) -> Report:
    """Get the results of a scenario's A/B test"""
    report = (await service.current(given.get("after"))).scenario_report(given["name"])
    if report is None:
        raise unknown("scenario")
    return report


def _described(scenario: Scenario) -> ScenarioDescription:
    return ScenarioDescription(scenario.name, scenario.options, scenario.variants)

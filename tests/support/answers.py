"""Reading the service's answers."""

from prometheus_client.parser import text_string_to_metric_families


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def listed(response):
    return [entry["item_id"] for entry in ok(response)["items"]]


def refusal(response, status):
    """The error, after checking its status and shape."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/json"
    error = response.json()["error"]
    assert error.keys() == {"code", "message", "details"}
    assert all(detail.keys() == {"row", "field", "message"} for detail in error["details"])
    return error


def named(response):
    """The rows and fields that a 422 names."""
    return [(detail["row"], detail["field"]) for detail in refusal(response, 422)["details"]]


def samples(response):
    assert response.status_code == 200, response.text
    return [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]


def metric(response, name, **labels):
    """The sum of the samples that have these labels."""
    return sum(s.value for s in samples(response) if s.name == name and labels.items() <= s.labels.items())

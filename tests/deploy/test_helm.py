"""What can be checked of the Helm chart without a cluster."""

import base64
import subprocess
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from tests.support.programs import required
from tests.support.service import Service

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "helm" / "coawilda"
IMAGE = {"image": {"repository": "example/coawilda"}}
SECRETS = {"COAWILDA_REDIS_URL": "redis://redis:6379", "COAWILDA_WRITE_KEY": 'w: "#{{ 1 }}'}
LEAST = IMAGE | {"existingSecret": "mine"}
MOST = IMAGE | {
    "secrets": SECRETS,
    "config": '  # indented, and "quoted"\nmodel = "popularity"\nmax_users = 5000000\n',
    "env": [{"name": "COAWILDA_REDIS_PREFIX", "value": "shop"}],
    "maxUnavailable": "25%",
    "imagePullSecrets": [{"name": "registry"}],
    "service": {"type": "LoadBalancer", "port": 80, "annotations": {"team": "search"}},
    "podAnnotations": {"team": "search"},
    "podLabels": {"team": "search"},
    "nodeSelector": {"pool": "memory"},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    "affinity": {"nodeAffinity": {}},
    "volumes": [{"name": "ca", "secret": {"secretName": "redis-ca"}}],
    "volumeMounts": [{"name": "ca", "mountPath": "/etc/redis-ca"}],
}


def helm(*arguments, values):
    command = [required("helm"), *arguments, CHART, "--values", "-"]
    return subprocess.run(command, input=yaml.safe_dump(values), capture_output=True, text=True)


def render(values):
    """The chart's objects, by kind."""
    result = helm("template", "coawilda", values=values)
    assert result.returncode == 0, result.stderr
    return {found["kind"]: found for found in yaml.safe_load_all(result.stdout)}


def pod_of(objects):
    return objects["Deployment"]["spec"]["template"]


@pytest.mark.parametrize("values", [LEAST, MOST])
def test_it_lints_and_fits_the_schemas_of_kubernetes(values):
    linted = helm("lint", "--strict", values=values)
    assert linted.returncode == 0, linted.stdout
    objects = render(values)
    for found in objects.values():
        kubernetes_validate.validate(found, "1.34", strict=True)
    assert ("Secret" in objects) == ("secrets" in values)

    pod = pod_of(objects)
    assert objects["Service"]["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert objects["PodDisruptionBudget"]["spec"]["selector"] == objects["Deployment"]["spec"]["selector"]
    mounted = {mount["name"] for mount in pod["spec"]["containers"][0]["volumeMounts"]}
    assert mounted == {volume["name"] for volume in pod["spec"]["volumes"]}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"existingSecret": "mine"}, "image.repository"),
        (IMAGE, "existingSecret"),
        (IMAGE | {"secrets": {"COAWILDA_WRITE_KEY": "w"}}, "COAWILDA_REDIS_URL"),
        (LEAST | {"secrets": SECRETS}, "not both"),
        (LEAST | {"replicaCount": 3}, "replicaCount"),
        (IMAGE | {"secrets": SECRETS | {"readKey": "r"}}, "readKey"),
    ],
)
def test_a_missing_or_mistyped_value_is_named(values, cause):
    result = helm("template", values=values)
    assert result.returncode == 1
    assert cause in result.stderr


def test_new_settings_replace_the_pods():
    changes = [{}, {"config": "seed = 1"}, {"secrets": SECRETS | {"COAWILDA_READ_KEY": "r"}}]
    assert len({str(pod_of(render(MOST | change))) for change in changes}) == 3


def test_it_names_this_release_and_the_user_of_its_image():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    pod = pod_of(render(LEAST))["spec"]
    assert pod["containers"][0]["image"] == f"example/coawilda:{version}"
    assert f"USER {pod['securityContext']['runAsUser']}\n" in (ROOT / "Dockerfile").read_text()


def test_replicas_started_as_the_chart_says_pass_its_probes_and_share_their_data(redis_server, tmp_path):
    objects = render(MOST | {"secrets": SECRETS | {"COAWILDA_REDIS_URL": redis_server.url}})
    [container] = pod_of(objects)["spec"]["containers"]
    env = {name: base64.b64decode(value).decode() for name, value in objects["Secret"]["data"].items()}
    env |= {variable["name"]: variable["value"] for variable in container["env"] if "value" in variable}
    config = tmp_path / Path(container["args"][-1]).name
    config.write_text(objects["ConfigMap"]["data"][config.name])
    key = {"X-API-Key": SECRETS["COAWILDA_WRITE_KEY"]}

    with Service("--config", config, env=env) as first, Service("--config", config, env=env) as second:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert second.http.get(container[probe]["httpGet"]["path"]).status_code == 200
        position = first.http.post("/items", json={"item_id": "tea"}, headers=key).json()["position"]
        stats = second.http.get("/stats", params={"after": position}, headers=key).json()
        assert (stats["items"], stats["model"]) == (1, "popularity")

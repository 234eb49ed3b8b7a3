"""What can be checked of the image and the Compose file without a Docker engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.redis_server import RedisServer
from tests.support.service import Service

ROOT = Path(__file__).parents[2]
COMPOSE_TEXT = (ROOT / "docker-compose.yml").read_text()
COMPOSE = yaml.safe_load(COMPOSE_TEXT)
SERVICES = COMPOSE["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")


def entries(field):
    found = [entry for service in SERVICES.values() for entry in service.get(field, [])]
    assert found
    return found


def is_healthy(port):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    check = subprocess.run([sys.executable, *arguments], env={"COAWILDA_PORT": str(port)}, capture_output=True)
    return check.returncode == 0


def test_ports_are_on_loopback():
    assert all(port.startswith("127.0.0.1:") for port in entries("ports"))


def test_no_secret_has_a_default():
    variables = set(re.findall(r"\$\{(\w+)(..)", COMPOSE_TEXT))
    secrets = ["COAWILDA_READ_KEY", "COAWILDA_WRITE_KEY", "REDIS_PASSWORD", "GRAFANA_PASSWORD"]
    assert variables == {(name, ":?") for name in secrets}


def test_what_is_mounted_exists():
    sources = [volume.split(":")[0] for volume in entries("volumes")]
    assert [source for source in sources if source not in COMPOSE["volumes"] and not (ROOT / source).exists()] == []


def test_the_service_is_healthy_on_that_redis_and_finds_it_durable(needs_redis):
    def filled(text):
        return re.sub(r"\$\{(\w+):.*?\}", r"secret-\1", text)

    options = [line.replace('"', "").split() for line in filled(COMPOSE["configs"]["redis"]["content"]).splitlines()]
    with RedisServer(*(word for name, value in options for word in (f"--{name}", value))) as redis:
        env = {name: filled(value) for name, value in SERVICES["coawilda"]["environment"].items()}
        env["COAWILDA_REDIS_URL"] = env["COAWILDA_REDIS_URL"].replace("redis:6379", f"127.0.0.1:{redis.port}")
        with Service(env=env) as service:
            assert is_healthy(service.port)
            assert "Redis has" not in service.output()  # as each warning of weak persistence starts
            service.kill()
            assert not is_healthy(service.port)

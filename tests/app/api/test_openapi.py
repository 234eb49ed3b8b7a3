import subprocess
import sys

from tests.support.answers import ok

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_every_example_is_accepted(service):
    http = service.http
    paths = ok(http.get("/openapi.json"))["paths"]
    ok(http.post("/items", json={"item_id": "story-1"}))
    sent = 0
    for path, operations in sorted(paths.items()):
        for method, operation in operations.items():
            if "requestBody" in operation:
                given = operation["parameters"]
                ids = {field["name"]: field["example"] for field in given if field["in"] == "path"}
                query = {field["name"]: field["schema"]["examples"][0] for field in given if field["in"] == "query"}
                for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
                    ok(http.request(method, path.format(**ids), params=query, json=example["value"]))
                    sent += 1
    assert sent > 15


def test_generated_requests_get_documented_answers(service, tmp_path):
    """`after` is pinned, since a position that never comes is answered with 503, and only after a wait."""
    ok(service.http.post("/items", json={"item_id": "story-1", "title": "Harbour bridge reopens"}))
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.after" = 0\n"body.after" = 0\n')
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json", "--checks", CHECKS]
    options = ["--seed=1", "--max-examples=10", "--phases=examples,fuzzing", "--suppress-health-check=all"]
    result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert ok(service.http.get("/stats"))["interactions"] > 0
    assert "Traceback" not in service.output()

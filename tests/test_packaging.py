import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.service import Service

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_two_packages_and_serves_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"coawilda", "coawilda_app"}

    with Service(env={"PYTHONPATH": str(site)}) as service:
        assert service.http.post("/interactions", json={"user_id": "ada", "item_id": "tea"}).json()["accepted"] == 1
        assert service.http.get("/recommend/bob").json()["items"][0]["item_id"] == "tea"
        assert "<html" in service.http.get("/dashboard").text
    assert list(site.rglob("*.nbi")), "the kernels were not compiled from the wheel, or not cached"


def test_the_library_imports_nothing_of_the_service():
    program = "import sys, coawilda.evaluation, coawilda.recommender; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"coawilda_app", "fastapi", "redis", "httpx"} & set(modules)

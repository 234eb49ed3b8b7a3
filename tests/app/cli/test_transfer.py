import os
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from coawilda import Recommender
from coawilda_app.cli.main import app
from tests.support.events import mixed_events
from tests.support.service import run_command


def test_state_moves_from_a_folder_to_redis_and_back(tmp_path, redis_server):
    original = Recommender()
    original.apply(mixed_events(100))
    file = tmp_path / "state.npz"
    original.save(file)
    for store in (["--data-dir", str(tmp_path / "data")], ["--redis-url", redis_server.url, "--redis-prefix", "shop"]):
        assert CliRunner().invoke(app, ["import", str(file), *store]).exit_code == 0
        again = CliRunner().invoke(app, ["import", str(file), *store])
        assert (again.exit_code, "--force" in again.output) == (1, True)
        file.unlink()
        exported = CliRunner().invoke(app, ["export", str(file), *store])
        assert f"{original.stats().interactions} interactions" in exported.output
    assert Recommender.load(file).digest() == original.digest()


def test_a_file_imports_only_a_model_that_the_command_names(tmp_path):
    (tmp_path / "shop.py").write_text(
        "from pathlib import Path\n"
        "from tests.support.toy_models import Alike\n"
        "Path(__file__).with_name('imported').touch()\n"
        "class Own(Alike): pass\n"
    )
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parents[3]), *sys.path])}
    save = "from coawilda import Recommender; Recommender('shop:Own').save('state.npz')"
    subprocess.run([sys.executable, "-c", save], cwd=tmp_path, env=os.environ | env, check=True)
    (tmp_path / "imported").unlink()

    refused = run_command("import", "state.npz", cwd=tmp_path, env=env)
    assert (refused.returncode, "shop:Own" in refused.stderr) == (1, True)
    assert not (tmp_path / "imported").exists()
    assert run_command("import", "state.npz", "--model", "shop:Own", cwd=tmp_path, env=env).returncode == 0

from typer.testing import CliRunner

from coawilda import Recommender
from coawilda_app.cli.main import app
from tests.support.events import mixed_events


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

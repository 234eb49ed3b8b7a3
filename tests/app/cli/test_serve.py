from coawilda_app.engine.transfer import read_state
from coawilda_app.store.settings import StoreSettings
from tests.support.redis_server import RedisServer
from tests.support.service import Service, run_command


def test_flags_variables_and_the_file_reach_the_stored_model(tmp_path):
    path = tmp_path / "coawilda.toml"
    path.write_text("max_history = 7\n[topics]\ncount = 5")
    with Service("--config", path, "--language", "german", env={"COAWILDA_SEED": "3"}) as service:
        config = read_state(StoreSettings(data_dir=service.data_dir)).recommender.config
    assert (config.max_history, config.topics.count, config.topics.language, config.seed) == (7, 5, "german", 3)


def test_a_wrong_password_gives_one_line_that_does_not_show_it(needs_redis):
    with RedisServer(password="right") as redis:
        result = run_command("serve", "--port", 0, "--redis-url", redis.url.replace("//", "//:hunter2@"))
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 1
    assert "password" in line
    assert "hunter2" not in line

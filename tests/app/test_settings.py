from pathlib import Path

import pytest

from coawilda.config import Config
from coawilda.errors import InputError
from coawilda.topics.config import TopicConfig
from coawilda_app.settings import Settings, load_settings, load_store_settings, read_config

DOCS = Path(__file__).parents[2] / "docs" / "settings.md"
STORED = Config(model="knn", params={"k": 5}, seed=3, topics=TopicConfig(count=7), feedback={"purchase": 9})


@pytest.fixture
def config_file(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "coawilda.toml"
        path.write_text(text, encoding=encoding)
        return path

    return write


def test_the_docs_name_every_setting():
    names = [*Settings.model_fields, *(f"topics.{name}" for name in TopicConfig.model_fields)]
    assert [name for name in names if f"| `{name}` |" not in DOCS.read_text()] == []


def test_a_flag_beats_a_variable_which_beats_the_file(config_file, monkeypatch):
    monkeypatch.setenv("COAWILDA_CONFIG", str(config_file("port = 1\nworkers = 1\nsnapshot_seconds = 1")))
    monkeypatch.setenv("COAWILDA_PORT", "2")
    monkeypatch.setenv("COAWILDA_WORKERS", "2")
    monkeypatch.setenv("COAWILDA_LANGUAGE", "french")
    settings = load_settings(port=3, workers=None, language="german")
    assert settings.wanted_config().topics.language == "german"
    assert (settings.port, settings.workers, settings.snapshot_seconds) == (3, 2, 1)


def test_the_stronger_source_chooses_the_store(monkeypatch):
    monkeypatch.setenv("COAWILDA_REDIS_URL", "redis://example.invalid")
    assert load_settings().redis_url is not None
    assert load_settings(data_dir="here").redis_url is None
    with pytest.raises(InputError, match="not both"):
        load_settings(data_dir="here", redis_url="redis://example.invalid")


def test_a_store_is_named_without_keys(monkeypatch):
    monkeypatch.setenv("COAWILDA_HOST", "0.0.0.0")
    assert load_store_settings().data_dir == Path("coawilda-data")


def test_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("COAWILDA_REDIS_URL", "")
    assert load_settings().redis_url is None


def test_flags_and_variables_change_only_what_they_name(monkeypatch):
    assert load_settings().wanted_config() == Config()
    assert load_settings(model="knn").wanted_config(STORED) == STORED
    monkeypatch.setenv("COAWILDA_FEEDBACK__SHARE", "2")
    monkeypatch.setenv("COAWILDA_TOPICS__ADAPTIVE", "false")
    assert load_settings(language="german").wanted_config(STORED) == Config(
        model="knn",
        params={"k": 5},
        seed=3,
        topics=TopicConfig(count=7, language="german", adaptive=False),
        feedback={"purchase": 9, "share": 2},
    )


def test_another_model_does_not_inherit_parameters(config_file):
    assert load_settings(model="popularity").wanted_config(STORED).params == {}
    path = config_file('model = "knn"\n[params]\nk = 5')
    assert load_settings(config=path, model="popularity").wanted_config().params == {}
    assert load_settings(config=path, model="knn").wanted_config().params == {"k": 5}


def test_a_file_changes_only_what_it_names(config_file):
    stored = Config(max_history=5000, feedback={"return": -2}, topics=TopicConfig(count=7))
    assert load_settings(config=config_file("port = 1")).wanted_config(stored) == stored
    path = config_file('language = "german"\n[feedback]\nShare = 2')
    assert load_settings(config=path).wanted_config(stored) == Config(
        max_history=5000, feedback={"return": -2, "share": 2}, topics=TopicConfig(count=7, language="german")
    )
    assert read_config(path) == Config(topics=TopicConfig(language="german"), feedback={"share": 2})


def test_the_value_default_drops_a_stored_setting(config_file, monkeypatch):
    stored = Config(model="knn", params={"k": 5}, max_age_hours=3, seed=1, feedback={"share": 2, "zap": 4})
    monkeypatch.setenv("COAWILDA_MAX_AGE_HOURS", "default")
    path = config_file('model = "default"\n[feedback]\nSha_re = "default"')
    assert load_settings(config=path).wanted_config(stored) == Config(seed=1, feedback={"zap": 4})
    assert read_config(path) == Config()


@pytest.mark.parametrize("name", ["COAWILDA_WRITEKEY", "COAWILDA_WRITE__KEY", "coawilda_write_keys"])
@pytest.mark.parametrize("load", [load_settings, load_store_settings])
def test_a_misspelt_variable_is_refused_without_its_value(monkeypatch, name, load):
    monkeypatch.setenv(name, "hunter2")
    with pytest.raises(InputError, match=f"{name} .*did you mean COAWILDA_WRITE_KEY") as caught:
        load()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("service", ["COAWILDA", "COAWILDA_REDIS"])
def test_the_variables_that_kubernetes_sets_for_a_service_are_no_settings(monkeypatch, service):
    address = "tcp://10.0.0.11:80"
    links = {
        "SERVICE_HOST": "10.0.0.11",
        "SERVICE_PORT": "80",
        "SERVICE_PORT_HTTP": "80",
        "PORT": address,
        "PORT_80_TCP": address,
        "PORT_80_TCP_PROTO": "tcp",
        "PORT_80_TCP_PORT": "80",
        "PORT_80_TCP_ADDR": "10.0.0.11",
    }
    for name, value in links.items():
        monkeypatch.setenv(f"{service}_{name}", value)
    monkeypatch.setenv("COAWILDA_URL", "http://localhost:8000")
    assert load_settings().port == 8000


def test_windows_refuses_more_than_one_worker(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert load_settings(workers=1).workers == 1
    with pytest.raises(InputError, match="workers: Windows runs one"):
        load_settings(workers=2)


def test_a_file_saved_on_windows(config_file):
    assert read_config(config_file("seed = 4\r\n", encoding="utf-8-sig")).seed == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead = 1", "sead"),
        ("seed = ", "line 1|end of document"),
        ("seed = -1", "seed"),
        ("[topics]\nk = 2", "topics.k"),
    ],
)
@pytest.mark.parametrize("read", [read_config, lambda path: load_settings(config=path)])
def test_a_bad_file_names_its_fault(config_file, read, text, message):
    with pytest.raises(InputError, match=message):
        read(config_file(text))


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("COAWILDA_PARAMS", "k=5")
    with pytest.raises(InputError, match="params"):
        load_settings()


def test_secrets_are_never_shown():
    secrets = {"redis_url": "redis://:hunter1@example.invalid", "write_key": "hunter2"}
    assert "hunter" not in repr(load_settings(**secrets))
    with pytest.raises(InputError) as caught:
        load_settings(**secrets, read_key="hunter2")
    assert "hunter" not in str(caught.value)

import json
import math
from itertools import groupby
from pathlib import Path

import msgspec
import pytest
from typer.testing import CliRunner

from coawilda import Interaction, Item
from coawilda.datasets.generated import news_stream
from coawilda_app.cli.main import app
from coawilda_app.settings import load_settings
from tests.support.service import run_command

AIM, CHATTY = (f"tests.support.toy_models:{name}" for name in ("Aim", "Chatty"))
NEWS = news_stream(items=300, users=40, interactions=900)


def row_of(event):
    return {name: value for name, value in msgspec.to_builtins(event).items() if name != "kind"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("news"), []
    for name, kind in (("items", Item), ("interactions", Interaction)):
        path = folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row_of(event)) + "\n" for event in NEWS if isinstance(event, kind)))
        flags += [f"--{name}", str(path)]
    return flags


@pytest.fixture
def run(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command, *flags: CliRunner().invoke(app, [command, *source, *flags], catch_exceptions=False)


def test_it_agrees_with_a_running_service(run, service):
    events, gains, posted = list(NEWS), [], 0
    places = [place for place, event in enumerate(events) if isinstance(event, Interaction)]
    for place in places[len(places) // 2 :: 5]:
        for kind, group in groupby(events[posted:place], type):
            path = "/items" if kind is Item else "/interactions"
            service.http.post(path, json=list(map(row_of, group))).raise_for_status()
        event, posted = events[place], place
        top = [item["item_id"] for item in service.http.get(f"/recommend/{event.user_id}?n=100").json()["items"]]
        gains.append(1 / math.log2(top.index(event.item_id) + 2) if event.item_id in top else 0)

    figures, baseline = json.loads(run("evaluate", "--json", "--every", "5").stdout)
    assert (baseline["model"], baseline["scored"]) == ("trending", len(gains))
    assert (figures["model"], figures["scored"]) == ("blend", len(gains))
    assert figures["dcg@100"] == pytest.approx(sum(gains) / len(gains), abs=1e-9)


def test_stdout_holds_only_the_json(run):
    result = run("evaluate", "--json", "--model", CHATTY, "--model", AIM, "--set", "aim=3", "--top", "20")
    chatty, aim = json.loads(result.stdout)
    assert {"model", "scored", "dcg@100", "recall@10", "dcg@20", "mrr", "coverage@10"} <= chatty.keys()
    assert aim["events_per_s"] == pytest.approx(NEWS.interactions / aim["cpu_seconds"])
    assert aim["config"]["params"] == {"aim": 3}
    assert "learning" in result.stderr


def test_the_table_the_page_and_the_ranks_hold_the_same_run(run):
    flags = ("--model", AIM, "--protocol", "paper")
    (figures,) = json.loads(run("evaluate", *flags, "--json").stdout)
    table = run("evaluate", *flags, "--report", "report.html", "--ranks", "ranks.csv").stdout
    for text in (table, Path("report.html").read_text()):
        assert f"{figures['dcg']:.4f}" in text
        assert f"{figures['validation']['dcg@100']:.4f}" in text
    assert len(Path("ranks.csv").read_text().splitlines()) == 1 + figures["scored"]


@pytest.mark.parametrize(("protocol", "main"), [("leave-one-out", "ndcg@10"), ("sessions", "mrr@20")])
def test_held_out_protocols_fill_the_table_the_page_and_the_ranks(run, protocol, main):
    flags = ("--model", AIM, "--baseline", "--protocol", protocol, "--top", "200")
    aim, baseline = json.loads(run("evaluate", *flags, "--json").stdout)
    table = run("evaluate", *flags, "--report", "report.html", "--ranks", "ranks.jsonl").stdout
    for text in (table, Path("report.html").read_text()):
        assert f"{baseline[main]:.4f}" in text
        assert f"{aim['recall@200']:.4f}" in text
        assert "against trending" in text
    assert len(Path("ranks.jsonl").read_text().splitlines()) == 2 * aim["scored"]


def test_a_log_with_impressions_also_gets_its_slates_scored(tmp_path):
    rows = ["user_id,item_id,timestamp,type"]
    for user in range(40):
        rows += [f"u{user},{item},{1_700_000_000 + user},impression" for item in "abc"]
        rows.append(f"u{user},b,{1_700_000_000 + user},click")
    (tmp_path / "log.csv").write_text("\n".join(rows))
    command = ["evaluate", str(tmp_path / "log.csv"), "--model", "popularity"]
    (figures,) = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (figures["slates"]["scored"], figures["slates"]["auc"]) == (20, 1)
    assert "Slates" in CliRunner().invoke(app, command).stdout


def test_simulate_builds_a_site_from_the_log_or_generates_one(run):
    flags = ["--model", AIM, "--visits", "60"]
    from_log = json.loads(run("simulate", *flags, "--json").stdout)
    assert [figures["scored"] for figures in from_log] == [60] * 5
    generated = CliRunner().invoke(app, ["simulate", *flags, "--clicks-only", "--report", "report.html"])
    for text in (generated.stdout, Path("report.html").read_text()):
        assert "click-rate bandit" in text
    assert "slots" in run("simulate", "--slots", "0").stderr.splitlines()[-1]


def test_perplexity(run):
    figures = json.loads(run("evaluate", "--perplexity", "--json", "--report", "report.html").stdout)
    assert (figures["trained"], figures["scored"]) == (60, 240)
    assert f"{figures['online_lda']['overall']:,.1f}" in Path("report.html").read_text()


def test_tune_in_parallel_writes_a_file_that_evaluate_and_serve_read(run, source, tmp_path):
    flags = ("--model", AIM, "--trials", 6, "--jobs", 2, "--set", "seed=4", "--output", tmp_path / "tuned.toml")
    tuning = json.loads(run_command("tune", *source, *flags, "--json", cwd=Path(__file__).parents[3]).stdout)
    assert len(tuning["trials"]) == 6

    (figures,) = json.loads(run("evaluate", "--config", "tuned.toml", "--no-baseline", "--json").stdout)
    assert figures["dcg@100"] == tuning["tuned"]["dcg@100"]
    assert (
        load_settings(config=Path("tuned.toml")).wanted_config().model_dump(exclude_defaults=True) == figures["config"]
    )
    assert figures["config"]["seed"] == 4
    assert figures["config"]["params"]["unsearched"] == 1


def test_tune_replaces_a_file_only_when_told(run):
    Path("tuned.toml").write_text("port = 9000")
    assert "--force" in run("tune", "--model", AIM).stderr
    assert Path("tuned.toml").read_text() == "port = 9000"
    assert "Against default" in run("tune", "--model", AIM, "--trials", "2", "--jobs", "1", "--force").stdout
    assert AIM in Path("tuned.toml").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model nonesuch", "unknown model"),
        ("--set rate", "NAME=VALUE"),
        (f"--model {AIM} --set aim=high", "aim"),
        (f"--model {AIM} --set aim=2024-01-01", "aim"),
        ("--start 50", "shares"),
        ("--sample half", "sample"),
        ("--config missing.toml", "missing.toml"),
        ("--report nowhere/report.html", "no folder nowhere"),
        ("--ranks ranks.xlsx", ".csv or .jsonl"),
        ("--protocol leave-one-out --start 0.2", "takes no --start"),
        ("--protocol sessions --sample 5", "takes no --sample"),
        ("--perplexity --every 2", "--perplexity"),
    ],
)
def test_a_mistake_gets_one_line(run, flags, cause):
    result = run("evaluate", *flags.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr.splitlines()[-1]

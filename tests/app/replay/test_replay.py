import httpx
import pytest

from coawilda.datasets.reader import read_stream
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item
from coawilda_app.client import Client, ServiceError
from coawilda_app.replay.replayer import Replayer
from tests.support.service import Service, run_command

KEY = {"COAWILDA_WRITE_KEY": "writes"}


@pytest.fixture(scope="module")
def keyed():
    with Service(env=KEY) as service:
        yield service


class Faulty(httpx.HTTPTransport):
    """Loses the replies to some writes, counted from 1."""

    def __init__(self, *lost):
        super().__init__()
        self.lost, self.writes = lost, 0

    def handle_request(self, request):
        response = super().handle_request(request)
        self.writes += request.method == "POST"
        if request.method == "POST" and self.writes in self.lost:
            response.close()
            raise httpx.ReadError("lost")
        return response


def play(client, stream, skip=None):
    replay = Replayer(client, stream, skip)
    progress = []
    replay.run(speed=None, exact_order=False, on_progress=progress.append)
    assert sum(progress) == stream.items + stream.interactions
    return replay


def test_the_command(keyed, tmp_path):
    (tmp_path / "items.csv").write_text(f"item_id,timestamp,title\na,1,Rain\nb,2,{'x' * 20_000}\n")
    rows = "ann,a,3\nann,a,3\nann,c,4\n,c,5\n"
    (tmp_path / "interactions.csv").write_text("who,item_id,timestamp\n" + rows)
    command = ("replay", tmp_path, "--url", keyed.url, "--user-column", "who")

    first, again = run_command(*command, env=KEY), run_command(*command, "--speed", "1e12", env=KEY)
    assert "skipped 1 row with no user id" in first.stderr
    assert "stored 1 item and 3 interactions; 0 duplicates, 1 refused" in first.stdout
    assert "refused 1 row with a bad title" in first.stdout
    assert "0 interactions; 3 duplicates" in again.stdout
    with Client(keyed.url, "writes") as client:
        assert [past.item_id for past in client.user("ann").interactions] == ["a", "a", "c"]

    keyless = run_command(*command)
    assert keyless.returncode == 1
    assert keyless.stderr.splitlines()[-1].startswith("error: ")
    assert "key" in keyless.stderr.splitlines()[-1]


def test_an_interrupted_replay_is_rerun_with_true_counts(keyed):
    stream = Stream.from_events(Interaction(f"u{n % 7}", "a", float(n // 20)) for n in range(3500))
    with Client(keyed.url, "writes", retry_seconds=0, transport=Faulty(2)) as client:
        before = client.stats().interactions
        with pytest.raises(ServiceError):
            play(client, stream)
    with Client(keyed.url, "writes", transport=Faulty(1, 4)) as client:
        counts = play(client, stream).interactions
        assert (counts.accepted, counts.duplicates, counts.unsure) == (1500, 2000, 0)
        assert client.stats().interactions == before + 3500


def test_a_second_replay_keeps_what_editors_did(keyed, tmp_path):
    def replay(rows, name="items.csv"):
        (tmp_path / name).write_text(rows)
        play(client, read_stream(tmp_path / name))
        return {item.item_id: item for item in client.items() if item.item_id in ("mug", "jug", "pan", "pot")}

    with Client(keyed.url, "writes") as client:
        replay("item_id,title,text,published\nmug,Mug,,1\njug,Jug,,1\npan,Pan,,1\npot,Pot,,0\n")
        client.patch_item("mug", text="Enamel", metadata={"url": "/mug"}, attributes={"stock": 3})
        client.patch_item("jug", hidden=True)
        client.delete_item("pan")
        replay("item_id,title,text,published\nmug,Big mug,,1\njug,Jug,,1\npan,Pan,,1\npot,Pot,,1\n")
        held = replay("user_id,item_id,description\nann,mug,damaged\n", "orders.csv")
    assert {name: item.hidden for name, item in held.items()} == {"mug": False, "jug": True, "pot": False}
    mug = held["mug"]
    assert (mug.title, mug.text, mug.metadata, mug.attributes) == ("Big mug", "Enamel", '{"url":"/mug"}', {"stock": 3})


@pytest.fixture(scope="module")
def forgetful(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "config.toml"
    config.write_text("max_event_ids = 5\nmax_history = 10\nrating_scale = [0, 100]\n")
    with Service("--config", config) as service, Client(service.url) as client:
        yield client


@pytest.mark.parametrize(("user", "rows", "dated"), [("dated", 8, True), ("undated", 3, False), ("busy", 12, True)])
def test_nothing_counts_twice_after_its_event_id_is_forgotten(forgetful, user, rows, dated):
    forgetful.add_interactions([Interaction("other", "a")] * 6)
    stream = Stream.from_events(Interaction(user, f"i{n}", float(n + 1) if dated else None) for n in range(rows))
    play(forgetful, stream)
    forgetful.add_interactions([Interaction("other", "a")] * 6)
    before = forgetful.stats().interactions
    if user == "dated":
        assert play(forgetful, stream).interactions.duplicates == rows
    else:
        with pytest.raises(InputError, match="--skip"):
            play(forgetful, stream)
    assert forgetful.stats().interactions == before


def test_skip_resumes_and_ratings_take_the_services_scale(forgetful):
    stream = Stream.from_events([Item("first"), *(Interaction("late", "a", float(n), rating=n) for n in range(1, 6))])
    play(forgetful, stream, skip=3)
    assert [(past.timestamp, past.rating) for past in forgetful.user("late").interactions] == [(4, 75), (5, 100)]

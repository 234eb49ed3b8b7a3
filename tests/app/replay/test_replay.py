import httpx
import pytest

from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item
from coawilda_app.client import Client, ServiceError
from coawilda_app.replay import replayer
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
    rows = "ann,a,3\nann,a,3\nann,b,2999-01-01\nann,c,2999-01-02\nann,c,4\n,c,5\n"
    (tmp_path / "interactions.csv").write_text("who,item_id,timestamp\n" + rows)
    command = ("replay", tmp_path, "--url", keyed.url, "--user-column", "who")

    first, again = run_command(*command, env=KEY), run_command(*command, "--speed", "1e12", env=KEY)
    assert "skipped 1 row with no user id" in first.stderr
    assert "stored 1 item and 3 interactions; 0 duplicates, 3 refused" in first.stdout
    assert "refused 2 rows with a bad timestamp (it is more than 7 days in the future)" in first.stdout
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


def test_past_the_window_of_event_ids_a_rerun_needs_skip(keyed, monkeypatch):
    monkeypatch.setattr(replayer, "EVENT_ID_WINDOW", 2)
    stream = Stream.from_events([Item("first"), *(Interaction("late", "a", float(n)) for n in range(5))])
    with Client(keyed.url, "writes") as client:
        client.add_interactions([Interaction("early", "a")] * 3)
        with pytest.raises(InputError, match="--skip"):
            play(client, stream)
        play(client, stream, skip=3)
        assert [past.timestamp for past in client.user("late").interactions] == [3, 4]

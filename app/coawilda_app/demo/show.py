"""Runs the demo, and tells the user what to look at."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from coawilda.topics.episodes import Episode, WordChange
from coawilda_app.api.server import listen
from coawilda_app.api.settings import ApiSettings
from coawilda_app.client import Client
from coawilda_app.demo.newsroom import SECONDS_PER_ARTICLE, Newsroom, Read
from coawilda_app.demo.service import temporary_service
from coawilda_app.demo.website import website

_READERS_SHOWN = 3

Say = Callable[[str], object]


def run_demo(port: int, news_port: int, duration: float | None, say: Say) -> None:
    say("Starting a service on a temporary folder. The first start compiles the model, which takes longer.")
    with listen(ApiSettings(port=news_port)) as listener:
        origins = [f"http://{host}:{listener.getsockname()[1]}" for host in ("127.0.0.1", "localhost")]
        secret = secrets.token_hex(32)
        variables = {"COAWILDA_TOKEN_SECRET": secret, "COAWILDA_ALLOWED_ORIGINS": ",".join(origins)}
        with (
            temporary_service(port, variables) as url,
            Client(url, retry_seconds=5) as client,
            website(listener, url, secret),
        ):
            newsroom = Newsroom(client)
            reads = newsroom.launch()
            say(f"\nNews page: {origins[0]}/\nDashboard: {url}/dashboard")
            say(f"Try:       curl '{url}/recommend/reader-1?explain=true&metadata=true'")
            say("\nThe news is generated, and its simulated readers click only what the service shows them.")
            for reader, subjects in _unlike_readers(reads):
                say(f"\nFor {reader}, who mostly reads {' and '.join(subjects)}:")
                for item in client.recommend(reader, 5, metadata=True).items:
                    say(f"  {', '.join(item.categories or ()):<11} {item.title}")
            say("\nThe news goes on, and a story is about to break. Ctrl-C ends the demo.")
            _keep_publishing(newsroom, client, duration, say)


def _keep_publishing(newsroom: Newsroom, client: Client, duration: float | None, say: Say) -> None:
    end = time.monotonic() + (float("inf") if duration is None else duration)
    told: set[tuple[str, int]] = set()
    while (start := time.monotonic()) < end:
        newsroom.advance()
        drift = client.drift()
        for episode in drift.events:
            if (episode.kind, episode.position) not in told:
                told.add((episode.kind, episode.position))
                say(_describe(episode, drift.titles))
        time.sleep(max(start + SECONDS_PER_ARTICLE - time.monotonic(), 0))


def _unlike_readers(reads: Sequence[Read]) -> Iterator[tuple[str, list[str]]]:
    """Keen readers with different favourite subjects, each with their two main ones."""
    tastes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for read in reads:
        tastes[read.reader][read.subject] += 1
    keenest: dict[str, str] = {}
    for reader in sorted(tastes, key=lambda reader: -tastes[reader].total()):
        keenest.setdefault(tastes[reader].most_common(1)[0][0], reader)
    for reader in islice(keenest.values(), _READERS_SHOWN):
        yield reader, [subject for subject, _ in tastes[reader].most_common(2)]


def _describe(episode: Episode, titles: dict[str, str]) -> str:
    if episode.kind == "behaviour":
        change = f"from {episode.mean_before:.2f} to {episode.mean_after:.2f}"
        return f"\nDrift detected in readers' behaviour: the lists' quality moved {change}."
    lines = [
        f"\nDrift detected in the news, at article {episode.document}:",
        f"  rising:  {_words(episode.rising_words)}",
        f"  falling: {_words(episode.falling_words)}",
    ]
    lines += [f"  such as: {titles[item_id]}" for item_id in episode.examples_after[:2] if item_id in titles]
    return "\n".join(lines)


def _words(changes: Sequence[WordChange]) -> str:
    return ", ".join(change.word for change in changes[:6]) or "nothing in particular"

"""Runs the demo, and tells the user what to look at."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from coawilda.topics.episodes import Episode, WordChange
from coawilda_app.client import Client
from coawilda_app.demo.service import temporary_service
from coawilda_app.demo.site import BACK_ISSUES, editions, publish
from coawilda_app.replay.schedule import Group

_SECONDS_PER_EDITION = 0.4
_READERS_SHOWN = 3


def run_demo(port: int, duration: float | None, say: Callable[[str], object]) -> None:
    say("Starting a service on a temporary folder. The first start compiles the model, which takes longer.")
    with temporary_service(port) as url, Client(url, retry_seconds=5) as client:
        end = time.monotonic() + (float("inf") if duration is None else duration)
        say(f"\nDashboard: {url}/dashboard\nTry:       curl '{url}/recommend/reader-1?explain=true&metadata=true'")
        say("\nThis news stream is generated: every article and reader is invented.")
        upcoming = editions()
        past = list(islice(upcoming, BACK_ISSUES))
        for edition in past:
            publish(client, edition, with_lists=False)
        for reader, subjects in _unlike_readers(past):
            say(f"\nFor {reader}, who mostly reads {' and '.join(subjects)}:")
            for item in client.recommend(reader, 5, metadata=True).items:
                say(f"  {', '.join(item.categories or ()):<11} {item.title}")

        say("\nThe news goes on, and a story is about to break. Ctrl-C ends the demo.")
        told: set[tuple[str, int]] = set()
        while (start := time.monotonic()) < end:
            publish(client, next(upcoming), with_lists=True)
            drift = client.drift()
            for episode in drift.events:
                if (episode.kind, episode.position) not in told:
                    told.add((episode.kind, episode.position))
                    say(_account(episode, drift.titles))
            time.sleep(max(start + _SECONDS_PER_EDITION - time.monotonic(), 0))


def _unlike_readers(past: Sequence[Group]) -> Iterator[tuple[str, list[str]]]:
    """Keen readers with different favourite subjects, each with their two main ones."""
    subjects = {item.item_id: item.categories[0] for edition in past for item in edition.items}
    tastes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for edition in past:
        for read in edition.interactions:
            tastes[read.user_id][subjects[read.item_id]] += 1
    keenest: dict[str, str] = {}
    for reader in sorted(tastes, key=lambda reader: -tastes[reader].total()):
        keenest.setdefault(tastes[reader].most_common(1)[0][0], reader)
    for reader in islice(keenest.values(), _READERS_SHOWN):
        yield reader, [subject for subject, _ in tastes[reader].most_common(2)]


def _account(episode: Episode, titles: dict[str, str]) -> str:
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

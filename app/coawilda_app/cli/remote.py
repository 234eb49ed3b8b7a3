"""What the commands that call a running service share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

lazy from coawilda_app.client import Client

DEFAULT_URL = "http://127.0.0.1:8000"
FIRST_CONTACT_SECONDS = 3  # a wrong address should fail soon
RETRY_SECONDS = 120  # outlasts a restart of the service

Url = Annotated[str, typer.Option(envvar="COAWILDA_URL", help="The service's address.")]
Key = Annotated[str | None, typer.Option(envvar="COAWILDA_WRITE_KEY", help="The service's write key.")]


@contextmanager
def connected(url: str, key: str | None) -> Iterator[Client]:
    with Client(url, key, retry_seconds=FIRST_CONTACT_SECONDS) as client:
        client.stats()
        client.retry_seconds = RETRY_SECONDS
        yield client


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that moves the bar on by a number of steps."""
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        yield partial(progress.advance, progress.add_task(label, total=total))

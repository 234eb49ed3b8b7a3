"""`coawilda replay`."""

from functools import partial
from typing import Annotated

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.source import with_stream

FIRST_CONTACT_SECONDS = 3  # a wrong address should fail soon
RETRY_SECONDS = 120  # outlasts a restart of the service


def _positive(speed: float | None) -> float | None:
    if speed is not None and not speed > 0:
        raise typer.BadParameter("must be above 0; leave it out for full speed")
    return speed


@with_stream
def replay(
    stream: Stream,
    url: Annotated[str, typer.Option(envvar="COAWILDA_URL", help="The service's address.")] = "http://127.0.0.1:8000",
    key: Annotated[str | None, typer.Option(envvar="COAWILDA_WRITE_KEY", help="The service's write key.")] = None,
    speed: Annotated[
        float | None,
        typer.Option(metavar="X", callback=_positive, help="Play at X times real time.", show_default="full speed"),
    ] = None,
    exact_order: Annotated[
        bool, typer.Option("--exact-order", help="Never post an item a little early to save requests.")
    ] = False,
    skip: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Start after the first N interactions, to resume.")
    ] = None,
) -> None:
    """Post a data set to a running service, in time order. Running it again counts nothing twice."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from coawilda_app.client import Client
    from coawilda_app.replay.replayer import Replayer

    with Client(url, key, retry_seconds=FIRST_CONTACT_SECONDS) as client:
        replayer = Replayer(client, stream, skip)
        client.retry_seconds = RETRY_SECONDS
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        try:
            with Progress(*columns, console=console) as progress:
                task = progress.add_task("Replaying", total=stream.items + stream.interactions)
                replayer.run(speed=speed, exact_order=exact_order, on_progress=partial(progress.advance, task))
        except BaseException:
            if replayer.interactions_done:
                typer.echo(f"stopped early; to resume, add --skip {replayer.interactions_done}", err=True)
            raise
        finally:
            typer.echo("\n".join(replayer.summary()))

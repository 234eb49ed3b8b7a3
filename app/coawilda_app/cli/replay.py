"""`coawilda replay`."""

from typing import Annotated

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.remote import DEFAULT_URL, Key, Url, connected, progress_bar
from coawilda_app.cli.source import with_stream
lazy from coawilda_app.replay.replayer import Replayer


def _positive(speed: float | None) -> float | None:
    if speed is not None and not speed > 0:
        raise typer.BadParameter("must be above 0; leave it out for full speed")
    return speed


@with_stream
def replay(
    stream: Stream,
    url: Url = DEFAULT_URL,
    key: Key = None,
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
    with connected(url, key) as client:
        replayer = Replayer(client, stream, skip)
        try:
            with progress_bar("Replaying", stream.items + stream.interactions) as advance:
                replayer.run(speed=speed, exact_order=exact_order, on_progress=advance)
        except BaseException:
            if replayer.interactions_done:
                typer.echo(f"stopped early; to resume, add --skip {replayer.interactions_done}", err=True)
            raise
        finally:
            typer.echo("\n".join(replayer.summary()))

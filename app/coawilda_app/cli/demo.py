"""`coawilda demo`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.", show_default="a free one")] = 0,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Stop after this long.", show_default="at Ctrl-C")
    ] = None,
) -> None:
    """Watch a temporary service learn from generated news. It touches no stored data."""
    from coawilda_app.demo.show import run_demo

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_demo(port, duration, typer.echo)
    typer.echo("\nThe demo has ended, and its data is gone.")

"""`coawilda demo`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

lazy from coawilda_app.demo.show import run_demo


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The service's port.", show_default="a free one")] = 0,
    news_port: Annotated[
        int, typer.Option(min=0, max=65535, help="The news page's port.", show_default="a free one")
    ] = 0,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Stop after this long.", show_default="at Ctrl-C")
    ] = None,
) -> None:
    """Browse a generated news site, and watch a temporary service learn from it. It touches no stored data."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_demo(port, news_port, duration, typer.echo)
    typer.echo("\nThe demo has ended, and its data is gone.")

"""`coawilda serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

lazy from coawilda_app.settings import load_settings
lazy from coawilda_app.workers import run_service

DataDir = Annotated[Path | None, Option(help="The folder of the SQLite store.", show_default="./coawilda-data")]
RedisUrl = Annotated[str | None, Option(help="Keep the data in this Redis instead.")]
RedisPrefix = Annotated[str | None, Option(help="Sets this deployment's Redis keys apart.", show_default="coawilda")]
ConfigFile = Annotated[Path | None, Option(help="A TOML file of settings, such as `tune` writes.")]


def serve(
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(help="The port to listen on.", show_default="8000")] = None,
    data_dir: DataDir = None,
    redis_url: RedisUrl = None,
    redis_prefix: RedisPrefix = None,
    model: Annotated[str | None, Option(help="The model.", show_default="the stored one, or blend")] = None,
    language: Annotated[
        str | None, Option(help="Of the items' text.", show_default="the stored one, or english")
    ] = None,
    config: ConfigFile = None,
    workers: Annotated[int | None, Option(help="Processes, each with a copy of the model.", show_default="1")] = None,
) -> None:
    """Run the service. Every setting is also a COAWILDA_* environment variable."""
    settings = load_settings(
        host=host,
        port=port,
        data_dir=data_dir,
        redis_url=redis_url,
        redis_prefix=redis_prefix,
        model=model,
        language=language,
        config=config,
        workers=workers,
    )

    run_service(settings)

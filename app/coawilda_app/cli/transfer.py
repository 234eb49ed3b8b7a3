"""`coawilda export` and `coawilda import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from coawilda_app.cli.serve import ConfigFile, DataDir, RedisPrefix, RedisUrl
lazy from coawilda.recommender import Recommender
lazy from coawilda_app.engine.transfer import export_file, import_file
lazy from coawilda_app.settings import load_store_settings

OwnModel = Annotated[str | None, Option(help="Allows the data to import this model of your own, as module:Class.")]


def export_state(
    file: Annotated[Path, Argument(help="The file to write, such as backup.npz.")],
    data_dir: DataDir = None,
    redis_url: RedisUrl = None,
    redis_prefix: RedisPrefix = None,
    config: ConfigFile = None,
    model: OwnModel = None,
) -> None:
    """Write a store's whole state to a file. The service may keep running."""
    settings = load_store_settings(
        data_dir=data_dir, redis_url=redis_url, redis_prefix=redis_prefix, config=config, model=model
    )
    echo(f"Exported {_contents(export_file(settings, file))} to {file}")


def import_state(
    file: Annotated[Path, Argument(help="A file from `export` or `Recommender.save`.")],
    data_dir: DataDir = None,
    redis_url: RedisUrl = None,
    redis_prefix: RedisPrefix = None,
    config: ConfigFile = None,
    model: OwnModel = None,
    force: Annotated[bool, Option("--force", help="Replace the data that the store holds.")] = False,
) -> None:
    """Fill a store from a file. Stop the store's services first."""
    settings = load_store_settings(
        data_dir=data_dir, redis_url=redis_url, redis_prefix=redis_prefix, config=config, model=model
    )
    echo(f"Imported {_contents(import_file(settings, file, force))} from {file}")


def _contents(recommender: Recommender) -> str:
    stats = recommender.stats()
    return f"{stats.items:,} items, {stats.users:,} users and {stats.interactions:,} interactions"

"""`coawilda sync`."""

from typing import Annotated

import typer

from coawilda.datasets.stream import Stream
from coawilda_app.cli.remote import DEFAULT_URL, Key, Url, connected, progress_bar
from coawilda_app.cli.source import with_catalogue
lazy from coawilda_app.client import Receipt
lazy from coawilda_app.replay.refusals import Refusals
lazy from coawilda_app.replay.sync import SyncPlan

_ITEMS_AT_ONCE = 1_000


@with_catalogue
def sync(
    stream: Stream,
    url: Url = DEFAULT_URL,
    key: Key = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Remove items even if they are most of the catalogue.")
    ] = False,
    keep_missing: Annotated[bool, typer.Option("--keep-missing", help="Remove no items.")] = False,
) -> None:
    """Make a running service's catalogue equal to a file. What an editor hid or deleted stays so."""
    with connected(url, key) as client:
        plan = SyncPlan(client.items(), stream)
        if keep_missing:
            plan.removed.clear()
        typer.echo("\n".join(plan.describe()))
        if not force:
            plan.check_removals()
        if dry_run:
            typer.echo("dry run: nothing was changed. Items that an editor hid or deleted would stay so")
            return
        patches, receipt, refusals = plan.added + plan.changed, Receipt(), Refusals()
        with progress_bar("Syncing", len(patches) + len(plan.removed)) as advance:
            for start in range(0, len(patches), _ITEMS_AT_ONCE):
                batch = patches[start : start + _ITEMS_AT_ONCE]
                receipt += client.import_items(batch, on_refused=refusals.add)
                advance(len(batch))
            client.delete_items(plan.removed, imported=True)
            advance(len(plan.removed))
        kept = plan.moderated(client.items(after=receipt.position), refusals.item_ids) if patches else []
    typer.echo("\n".join([f"done; {len(refusals):,} refused", *kept, *refusals.lines()]))
    if refusals:
        raise typer.Exit(1)

"""What users did with items."""

from typing import Any

from coawilda.data.event_types import meaning_of
from coawilda.events import IMPRESSION, Interaction, InteractionDeletion
from coawilda_app.api.inputs import InteractionRow, UserAndItem
from coawilda_app.api.routing import Routes
from coawilda_app.api.service import Service
from coawilda_app.api.tokens import Visitor
from coawilda_app.api.validation import FieldError, Query, Rows, without_nulls
from coawilda_app.engine import Receipt

routes = Routes("Interactions")


def _to_interaction(row: dict[str, Any]) -> Interaction:
    event = Interaction(**without_nulls(row))
    if not event.item_ids:
        if not event.item_id:
            raise FieldError("item_id", "this field is required")
    elif event.item_id:
        raise FieldError("item_ids", "give `item_id` or `item_ids`, not both")
    elif meaning_of(event.type) != IMPRESSION:
        raise FieldError("item_ids", f"only the type `{IMPRESSION}` takes a list; send one row for each item")
    return event


INTERACTIONS = Rows(
    InteractionRow,
    _to_interaction,
    one={"user_id": "ada", "item_id": "story-1"},
    several=[
        {"user_id": "ada", "item_id": "story-2", "type": "like", "event_id": "e-1001"},
        {"user_id": 42, "item_id": 3, "type": "purchase", "value": 19.5, "timestamp": 1772357400, "event_id": "e-1002"},
    ],
    shown={"user_id": "ada", "item_ids": ["story-1", "story-2"], "type": IMPRESSION, "context": {"device": "phone"}},
)


@routes.add("POST", "/interactions", body=INTERACTIONS, key="write", token=Visitor.own_interactions)
async def add_interactions(service: Service, interactions: list[Interaction]) -> Receipt:
    """Record interactions

    Neither the user nor the item need be known.
    """
    return await service.engine.write(interactions)


@routes.add("DELETE", "/interactions", query=Query(UserAndItem), key="write")
async def delete_interactions(service: Service, given: dict[str, str]) -> Receipt:
    """Erase all that one user did with one item

    It succeeds if there is nothing to erase, so a retry is safe.
    """
    return await service.engine.write([InteractionDeletion(**given)])

"""The suffix of a `recommendation_id` that says which arm of an A/B test made the list."""

import re
from zlib import crc32

_TAG = re.compile(r"v([0-9a-f]{1,15})[0-9a-f]{8}")


def tagged(recommendation_id: str, tag: str | None) -> str:
    """The id to hand out with a list, from any id that is unique to that list and its `Ranking.tag`.

    >>> tagged("list-17", "v21c0ffee5")
    'list-17.v21c0ffee5'
    """
    return recommendation_id if tag is None else f"{recommendation_id}.{tag}"


def tag_of(arm_number: int, description: str) -> str:
    """The checksum of the arm's description keeps an id from another system from passing for one of ours."""
    return f"v{arm_number:x}{crc32(description.encode()):08x}"


def arm_number_in(recommendation_id: str) -> int:
    """0 if there is none."""
    _, dot, suffix = recommendation_id.rpartition(".")
    match = _TAG.fullmatch(suffix)
    return int(match[1], 16) if dot and match else 0

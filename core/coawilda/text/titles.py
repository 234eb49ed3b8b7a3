"""A title's part in the terms by which items are compared."""

import re

from coawilda.text.tokeniser import MAX_CHARACTERS, MAX_TERMS

_NUMBER = re.compile(r"\b\d{2,}\b")
_MOST_REPEATS = 16


def with_title_stressed(terms: list[str], title: str, title_terms: list[str]) -> list[str]:
    """The `terms` of a title and its text, with the title's repeated until it weighs about as much as the text.

    A title is what users choose by. Its numbers count too, since there they are years, sizes and models.

    >>> with_title_stressed(["heat", "thief", "detect", "rob", "bank"], "Heat (1995)", ["heat"])
    ['heat', 'thief', 'detect', 'rob', 'bank', '1995', 'heat', '1995']
    """
    numbers = _NUMBER.findall(title[:MAX_CHARACTERS])[:MAX_TERMS]
    own = title_terms + numbers
    repeats = min(len(terms) // max(len(own), 1), _MOST_REPEATS)
    return terms + numbers + own * (repeats - 1)

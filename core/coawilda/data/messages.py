"""Users' values and counts, as messages quote them."""

from collections.abc import Iterable


def shown(value: object) -> str:
    """Short, quoted, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Iterable[str], most: int = 30) -> str:
    names = list(values)
    return ", ".join(map(shown, names[:most])) + (", ..." if names[most:] else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rows_with(count: int, reason: str, example: str) -> str:
    return f"{counted(count, 'row')} with {reason}, such as {example}"

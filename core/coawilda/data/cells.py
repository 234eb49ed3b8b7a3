"""Users' text in the cells of a CSV file, which a spreadsheet may open."""

import re

_WORDS = r"e|t|[ap]m|(?<=\s)[ap]|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"[=+\-@'\s＝＋－＠].*"
_NUMBER_OR_DATE = rf"(?=.*\d)[\d\W]*(?:(?<=\d)\W*(?:{_WORDS})|(?=[a-z]{{3}})(?:{_WORDS}))?[\d\W]*"
_CHANGED = re.compile(rf"(?!(?:0|[1-9][0-9]{{0,10}})\Z)(?:{_FORMULA}|{_NUMBER_OR_DATE}|true|false)", re.I | re.S)


def to_cell(value: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run, or turn into a number, a date or a truth value."""
    # No number or date is longer than this, and the pattern would be slow on long text.
    return f"'{value}" if isinstance(value, str) and _CHANGED.fullmatch(value[:40]) else value

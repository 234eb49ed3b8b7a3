"""Removes markup, and leaves alone plain text that merely has angle brackets in it."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

MAX_TAGS = 1_000  # parsing takes time quadratic in the depth of nesting

# Prose has "a < b" and "OIL <SRD> TO", but no closing tag, attribute, comment or line-break tag.
_SURELY_HTML = re.compile(
    r"""<(?:/[a-zA-Z][\w:-]{0,30}\s?>|[a-zA-Z][\w:-]{0,30}\s{1,30}[\w:-]{1,30}=(?:["']|[^\s<>]{1,200}>)"""
    r"""|!--|(?i:!doctype|br\s?/?>)|(?:p|li|hr|div)\s?/?>)"""
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_LINK = re.compile(r"https?://[!-~]+")
_UNSEEN = ["script", "style", "template"]
_WITHIN_WORDS = ["b", "em", "i", "mark", "strong", "sub", "u", "wbr"]


def plain_text(text: str) -> str:
    """What a reader would see of `text`, without web addresses."""
    if "<" in text and _SURELY_HTML.search(text):
        page = LexborHTMLParser("<".join(text.split("<", MAX_TAGS)[:MAX_TAGS]))
        page.strip_tags(_UNSEEN)
        page.unwrap_tags(_WITHIN_WORDS, delete_empty=True)
        page.merge_text_nodes()
        text = page.text(separator=" ")
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _LINK.sub(" ", text) if "://" in text else text

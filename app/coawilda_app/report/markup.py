"""Builds HTML and SVG as a tree, so that every string is escaped when it is written."""

from xml.etree.ElementTree import Element


def element(tag: str, *children: Element | str, **attributes: object) -> Element:
    """An attribute's underscores become hyphens, and a last one is dropped: `class_`, `text_anchor`."""
    node = Element(tag, {name.rstrip("_").replace("_", "-"): _value(value) for name, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            node.append(child)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + child
        else:
            node.text = (node.text or "") + child
    return node


def _value(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)

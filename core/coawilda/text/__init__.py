"""From an item's text to terms."""

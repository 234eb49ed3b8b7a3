"""Topics of item text, and their adaptation to drift."""

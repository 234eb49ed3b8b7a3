"""What the papers' models are built from."""

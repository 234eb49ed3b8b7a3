"""What is known for certain: the catalogue and what users did. Everything learned can be rebuilt from it."""

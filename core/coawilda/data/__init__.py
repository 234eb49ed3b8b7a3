"""The facts: the catalogue, and what users did and were shown. All that is learned can be rebuilt from them."""

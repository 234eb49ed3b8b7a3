import numpy as np
import pytest


@pytest.fixture(scope="session")
def texts():
    """Makes documents, each about one of `subjects`. Subject "a" has the words "a0", "a1" and so on."""

    def make(subjects, count, seed=0, length=30, rare=0):
        rng = np.random.default_rng([seed, *subjects.encode()])
        return [
            [f"{subject}{word}" for word in rng.zipf(1.4, length) % 60]
            + [f"rare{word}" for word in rng.integers(10**6, size=rare)]
            for subject in rng.choice(list(subjects), count)
        ]

    return make

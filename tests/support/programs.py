"""Programs that pip does not install."""

import os
import shutil

import pytest


def required(*names):
    """The path of the first that is installed. With none, the test is skipped, or fails in CI."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH; install it to run this")
    return path

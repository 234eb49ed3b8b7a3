"""A real Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import required

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    path = required("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *_QUIET])

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.console import stock_shop
from tests.support.service import Service

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before any asyncio test starts
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on anything that the content security policy blocks."""
    faults = []
    with browser.new_context(locale="en-GB", viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.text.startswith("Failed to load") or faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def shop():
    with Service() as service:
        stock_shop(service.http)
        yield service

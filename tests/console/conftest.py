from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

PATIENCE_MS = 20_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def complaints():
    """What the browser's console calls an error. A test that expects any must clear them."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(browser, complaints):
    """Opens a page in a browser that has never been there, as the admin unless a token is given."""
    with ExitStack() as stack:

        def open_page(server, path, token=None, locale="en-GB", **options):
            token = server.admin_token if token is None else token
            page = stack.enter_context(browser.new_context(locale=locale, **options)).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
            page.on("pageerror", lambda error: complaints.append(str(error)))
            page.goto(server.url + path + (f"#token={token}" if token else ""))
            return page

        yield open_page

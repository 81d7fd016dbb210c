"""A page in a real browser, for any test: `with browser_page() as page: page.goto(url)`."""

import os
import shutil
from contextlib import contextmanager

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def browser_page(**options):
    """`options` go to Playwright's `new_page`. An uncaught error in the page fails the test."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop("chromium is not on PATH; install it to run the browser tests")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=_OFFLINE) as browser,
    ):
        page = browser.new_page(**options)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors

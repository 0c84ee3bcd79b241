import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.console.browsing import FLAGS, PATIENCE_MS, find_chromium


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    program = find_chromium()
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs Chromium: put chromium on PATH, or name it in the variable CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield running
        running.close()

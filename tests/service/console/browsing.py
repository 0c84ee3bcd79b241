"""Chromium, and a tab that notes everything that a well-behaved page would not do."""

import os
import re
import shutil

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
]
DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 60_000

# Chromium itself logs every reply of 400 or more as an error.
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of (\d+)")


def find_chromium():
    """The program that CHROMIUM names, or else one on PATH."""
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


class Tab:
    """`faults` holds console errors, exceptions and outside requests; `refusals` error statuses."""

    def __init__(self, browser, url, **options):
        self.url, self.faults, self.refusals = url, [], []
        self.context = browser.new_context(**{"viewport": DESKTOP, "locale": "en-GB"} | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("request", self._note_request)
        self.page = self.context.new_page()
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))

    def open(self, path):
        self.page.goto(f"{self.url}/ui/#/{path}")
        return self.page

    def take_refusals(self):
        taken, self.refusals = self.refusals, []
        return taken

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.faults.append(f"outside request: {request.url}")

    def _note_message(self, message):
        if refusal := _REFUSAL.match(message.text):
            self.refusals.append(int(refusal[1]))
        elif message.type in ("error", "warning"):
            self.faults.append(message.text)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def field(scope, name):
    return scope.get_by_label(name, exact=True).filter(visible=True)


def card(scope, name):
    return scope.get_by_role("region", name=name, exact=True)


def cells(scope, name):
    """The texts of a table's body, line by line."""
    lines = scope.get_by_role("table", name=name, exact=True).locator("tbody tr")
    lines.first.wait_for()
    return lines.evaluate_all("lines => lines.map(l => [...l.cells].map(c => c.textContent))")


def settle(page):
    """Wait until nothing on the page is loading."""
    page.locator("main h1, main .notice").first.wait_for()
    page.locator("[aria-busy], .loading").first.wait_for(state="detached")

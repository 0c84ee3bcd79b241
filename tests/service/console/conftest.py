import pytest

from tests.service.console.browsing import Tab


@pytest.fixture
def new_tab(browser):
    """Opens tabs. The test fails on any fault of theirs, and on any refusal it has not taken."""
    tabs = []

    def open_tab(server, **options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [(tab.faults, tab.refusals) for tab in tabs] == [([], [])] * len(tabs)


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server)

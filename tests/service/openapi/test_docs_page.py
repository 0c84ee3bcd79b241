import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page


def test_the_page_tries_a_route_with_a_key_and_needs_nothing_from_elsewhere(page, points, document):
    complaints, requested = [], []
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requested.append(request.url))

    reply = page.goto(f"{points.url}/docs")
    assert "unsafe" not in reply.headers["content-security-policy"]
    n_operations = sum(map(len, document["paths"].values()))
    expect(page.locator(".opblock")).to_have_count(n_operations, timeout=60_000)

    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(points.settings["api_key"])
    page.locator(".auth-container button.authorize").click()
    page.locator(".auth-container").get_by_role("button", name="Close").click()

    operation = page.locator("#operations-models-predict")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Execute").click()
    answer = operation.locator(".live-responses-table")
    expect(answer).to_contain_text("decision_values", timeout=60_000)

    assert complaints == []
    assert [url for url in requested if not url.startswith((points.url, "data:"))] == []


def test_only_the_page_s_own_files_are_served(api):
    assert api.get("/docs/swagger_style.css").headers["Content-Type"].startswith("text/css")
    assert api.get("/docs/__init__.py").status_code == 404

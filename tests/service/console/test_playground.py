import re

import pytest
from playwright.sync_api import expect

from tests.service.console.browsing import button, card, field, settle

TITLES = "Your line", "Support vector machine", "Nearest neighbours"


@pytest.fixture
def page(tab):
    page = tab.open("playground")
    settle(page)
    return page


def on_screen(panel, x, y):
    """Where the point (x, y) of the playground's square, from -3 to 3, is."""
    box = panel.locator(".surface").bounding_box()
    return box["x"] + box["width"] * (x + 3) / 6, box["y"] + box["height"] * (3 - y) / 6


def drag(page, handle, to):
    handle.hover()
    page.mouse.down()
    page.mouse.move(*to, steps=3)
    page.mouse.up()


def test_a_line_is_dragged_widened_and_compared_with_the_widest(page):
    line = card(page, "Your line")
    button(page, "Clear").click()
    expect(line).to_contain_text("at least two classes")
    for label, x in ("A", -1), ("B", 2):
        page.get_by_role("radio", name=label, exact=True).check()
        page.mouse.click(*on_screen(line, x, 0))
    first, second = line.locator(".handle").all()
    drag(page, first, on_screen(line, -2, -2))
    drag(page, second, on_screen(line, -2, 2))
    expect(line).to_contain_text("Does not separate A from B. 1 point is on the wrong side")
    drag(page, first, on_screen(line, 0, -2))
    drag(page, second, on_screen(line, 0, 2))
    expect(line).to_contain_text("Separates A from B with a clear margin")
    field(line, "Margin").fill("120")
    expect(line).to_contain_text("1 point lies inside the margin")

    button(line, "Widen").click()
    expect(line).to_contain_text("with a clear margin")
    field(line, "Compare with the SVM").check()
    expect(line.locator(".ring")).to_have_count(2)
    widest, own = re.search(
        r"is ([\d.]+)\. Yours is clear to (\d\.\d+)", line.inner_text()
    ).groups()
    assert (float(widest), float(own)) == pytest.approx((1.5, 1), abs=0.04)

    for preset in "Overlapping", "Ring":
        button(page, preset).click()
        expect(line).to_contain_text("No straight line separates these points")
    button(page, "Separable").click()
    expect(line).to_contain_text("The widest margin is")


def test_points_and_handles_obey_the_keyboard(page):
    line, svm, _ = (card(page, title) for title in TITLES)
    button(page, "Clear").press("Enter")
    surface = svm.get_by_role("application")
    for key in "Shift+ArrowLeft", "Shift+ArrowLeft", "Enter":
        surface.press(key)
    page.get_by_role("radio", name="A", exact=True).press("ArrowRight")
    for key in *["Shift+ArrowRight"] * 4, "Space":
        surface.press(key)
    expect(svm).to_contain_text("2 of 2 right")
    expect(line).to_contain_text("Separates A from B")
    for _ in range(7):
        line.locator(".handle").first.press("Shift+ArrowRight")
    expect(line).to_contain_text("Does not separate")
    surface.press("Delete")
    expect(page.locator(".point")).to_have_count(3)
    expect(svm.locator(".region")).to_have_count(0)


def test_the_real_learners_follow_their_settings_and_store_nothing(page, api):
    def totals():
        return [
            api.get(f"/api/v1/{kind}").json()["total"] for kind in ("models", "datasets", "jobs")
        ]

    before = totals()
    _, svm, knn = (card(page, title) for title in TITLES)
    button(page, "Ring").click()
    settle(page)
    expect(svm).to_contain_text("60 of 60 right")
    svm.get_by_role("radio", name="Linear").check()
    expect(svm).not_to_contain_text("60 of 60 right")
    svm.get_by_role("radio", name="RBF").check()
    for name in "C", "Gamma":
        settle(page)
        with page.expect_response("**/preview") as reply:
            field(svm, name).fill("3")
        assert reply.value.json()["params"][name.replace("G", "g")] == 0.1
        expect(svm.locator(".ring")).to_have_count(len(reply.value.json()["kept"]))

    button(page, "Three classes").click()
    expect(knn.locator(".region")).to_have_count(3)
    expect(knn.locator(".cells")).to_have_count(1)
    field(knn, "k").press("ArrowRight")
    expect(knn).to_contain_text("The 2 nearest points vote")
    expect(knn.locator(".cells")).to_have_count(0)
    with page.expect_response("**/preview") as reply:
        field(knn, "Condense: keep only what k = 1 needs").check()
    kept = len(reply.value.json()["kept"])
    expect(knn).to_contain_text(f"60 of 60 right. Condensing keeps {kept} ")
    expect(knn.locator(".faded")).to_have_count(60 - kept)
    assert kept < 30
    assert totals() == before


def test_the_line_margin_and_regions_can_each_be_hidden(page):
    for name, layer in ("Line", ".border"), ("Margin", ".margin"), ("Regions", ".region"):
        shown = page.locator(f".board {layer}").filter(visible=True)
        expect(shown).not_to_have_count(0)
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
        expect(shown).to_have_count(0)

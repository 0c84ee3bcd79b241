"""What the console shows of a model is what the API says of it."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.console.browsing import PHONE, button, card, cells, field, link, settle
from tests.service.console.samples import fit, upload

SEARCH = {"C": [0.1, 1, 10], "gamma": [0.01, 0.3]}

# For each point, its class and the classes of the regions that it lies in.
PLACES = """plot => [...plot.querySelectorAll(".point")].map(point => {
    const {e: x, f: y} = point.transform.baseVal[0].matrix;
    const regions = [...plot.querySelectorAll(".region")].filter(r => r.isPointInFill({x, y}));
    return [point.classList[1], ...regions.map(region => region.classList[1])];
})"""


@pytest.fixture(scope="module")
def teas(api):
    return fit(api, upload(api), search=SEARCH)


def test_the_regions_say_when_they_are_a_projection_or_a_slice(tab, teas):
    regions = card(tab.open(f"models/{teas['name']}"), "Decision regions")
    expect(regions.get_by_text("Projection")).to_be_visible()
    expect(regions.locator(".plot .region")).to_have_count(3)
    expect(regions.locator(".plot .margin")).to_have_count(3)
    expect(regions.locator(".plot .ring")).to_have_count(teas["n_support"])
    field(regions, "Across").select_option("leaf_length_mm")
    expect(regions.get_by_text("Slice")).to_be_visible()
    expect(regions).to_contain_text("held at caffeine_mg_g = ")


@pytest.mark.parametrize(
    "fields",
    [{}, {"multiclass": "ovr"}, {"probability": True}, {"algorithm": "knn"}],
    ids=str,
)
def test_each_point_is_drawn_in_the_region_of_its_class(tab, api, fields):
    labels = np.arange(60) % 3
    centres = np.array([[0, 0], [9, 1], [3, 9]])
    rows = (centres[labels] + np.random.default_rng(0).normal(size=(60, 2))) * [1, 1000]
    name = upload(api, {"rows": rows.tolist(), "labels": labels.tolist()})
    kept = fit(api, name, **fields)["n_support"]
    plot = tab.open(f"models/{name}").locator(".plot")
    expect(plot.locator(".point")).to_have_count(kept)
    assert {tuple(place) for place in plot.evaluate(PLACES)} == {
        (f"class-{code}", f"class-{code}") for code in range(3)
    }


def test_a_baseline_of_one_feature_has_regions_and_answers(tab, api):
    name = upload(api, {"rows": [[0], [1], [5], [6]], "labels": [False, False, True, True]})
    fit(api, name, algorithm="logistic")
    page = tab.open(f"models/{name}")
    expect(page.locator(".plot .region")).to_have_count(2)
    link(page, "Predict").click()
    page.get_by_role("spinbutton").fill("5.5")
    page.keyboard.press("Enter")
    expect(field(page, "Predicted label")).to_have_text("true")


def test_the_confusion_matrix_and_the_heat_map_hold_the_scores(tab, api, teas):
    name = teas["name"]
    page = tab.open(f"models/{name}/evaluate")
    scores = api.post(f"/api/v1/models/{name}/evaluate", json={"dataset": name}).json()
    shown = cells(page, "Confusion matrix")
    assert [line[0] for line in shown] == scores["classes"]
    assert [list(map(int, line[1:])) for line in shown] == scores["confusion_matrix"]
    expect(page.get_by_text("fitted on this dataset")).to_be_visible()

    link(page, "Search").click()
    heat = cells(page, "Search scores")
    for result in teas["search"]["results"]:
        C, gamma = (SEARCH[name].index(result["params"][name]) for name in SEARCH)
        score, _, mark = heat[C][gamma + 1].partition("%")
        assert float(score) == pytest.approx(100 * result["score"], abs=0.051)
        assert (mark == "best") == (result["params"] == teas["search"]["best_params"])


def test_support_vectors_come_a_page_at_a_time(tab, api, teas):
    listed = api.get(f"/api/v1/models/{teas['name']}/support-vectors").json()["items"]
    page = tab.open(f"models/{teas['name']}/rows")
    assert [line[1] for line in cells(page, "Support vectors")] == [v["id"] for v in listed[:10]]
    button(page, "Next").click()
    expect(page.get_by_text(f"11–20 of {teas['n_support']}")).to_be_visible()
    assert [line[1] for line in cells(page, "Support vectors")] == [v["id"] for v in listed[10:20]]


def test_a_prediction_shows_the_rows_behind_it(tab, api, teas):
    row = {"oxidation_pct": 12.5, "leaf_length_mm": 35, "caffeine_mg_g": 24, "moisture_pct": None}
    page = tab.open(f"models/{teas['name']}/predict")
    for name, value in row.items():
        field(page, name).fill(str(value or ""))
    field(page, "harvest").select_option("summer")
    button(page, "Predict").click()
    expect(field(page, "Predicted label")).to_have_text("green")
    asked = {"rows": [row | {"harvest": "summer"}]}
    [expected] = api.post(f"/api/v1/models/{teas['name']}/explain", json=asked).json()[
        "explanations"
    ]
    shown = [
        (line[1], float(line[3].replace("−", "-"))) for line in cells(page, "The rows behind it")
    ]
    assert shown == [
        (example["id"], pytest.approx(example["contribution"], rel=0.01))
        for example in expected["examples"]
    ]


def test_square_rows_are_shown_as_pictures(tab, api):
    images = np.random.default_rng(0).integers(0, 16, (12, 64))
    name = upload(api, {"rows": images.tolist(), "labels": [0, 1] * 6})
    fit(api, name, algorithm="knn", k=3)
    page = tab.open(f"models/{name}/predict")
    button(page, "Predict").click()
    behind = card(page, "The rows behind it")
    expect(behind.get_by_role("img")).to_have_count(3)
    pixels = behind.get_by_role("img", name="Row 0").evaluate(
        "canvas => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]"
    )
    assert pixels[::4] == (17 * images[0]).tolist()
    field(behind, "Show as pictures").uncheck()
    assert len(cells(behind, "The rows behind it")) == 3


def test_a_version_is_rolled_back_and_promoted(tab, api):
    name = upload(api)
    for C in 1, 2:
        fit(api, name, C=C)
    page = tab.open(f"models/{name}/versions")
    for action, version in ("Roll back", 1), ("Promote", 2):
        button(page, f"{action}: version {version}").click()
        expect(page.get_by_text(f"Version {version} is live.")).to_be_visible()
        assert api.get(f"/api/v1/models/{name}").json()["version"] == version


def test_no_page_is_wider_than_a_phone(new_tab, server, teas):
    tab, name = new_tab(server, viewport=PHONE, color_scheme="dark"), teas["name"]
    views = "overview", "predict", "evaluate", "search", "rows", "versions"
    paths = ["datasets", f"datasets/{name}", "fit", "models", "jobs", "playground"]
    for path in paths + [f"models/{name}/{view}" for view in views]:
        page = tab.open(path)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path

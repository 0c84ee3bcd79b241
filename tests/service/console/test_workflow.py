"""From a file to a model, as a user goes."""

import json
import os
import subprocess

import numpy as np
from playwright.sync_api import expect

from tests.harness import Server, unique, wait_until
from tests.service.console.browsing import button, card, cells, field, link, settle
from tests.service.console.samples import TEAS, fit, upload

DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name, {type: "application/vnd.ms-excel"}));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def run_shown_command(page, api, cwd, **env):
    """Run the curl command in a shell, and return the version that it makes."""
    command = card(page, "The same with curl").locator("code").text_content()
    env = {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(["sh", "-c", command], capture_output=True, check=True, cwd=cwd, env=env)
    reply = json.loads(done.stdout)
    url = f"/api/v1/models/{reply.get('name') or reply['model']}"
    wait_until(lambda: api.get(url).is_success, 120, "the fit")
    return api.get(url).json()


def test_a_dropped_file_becomes_a_dataset_and_then_a_model(tab, api):
    name, page = unique(), tab.open("datasets")
    page.locator(".drop-zone").evaluate(DROP, [f"{name}.csv", TEAS.read_text()])
    expect(field(page, "Dataset name")).to_have_value(name)
    button(page, "Upload").click()
    field(card(page, "Pick the label"), "Label column").select_option("tea")
    button(page, "Set label").click()
    balance = [(line[0], line[2]) for line in cells(page, "Class balance")]
    assert balance == [("black", "80"), ("green", "90"), ("oolong", "70")]
    assert ["harvest", "category"] in [line[:2] for line in cells(page, "Columns")]
    assert "80.7" in cells(page, "Rows")[0]
    for warning in api.get(f"/api/v1/datasets/{name}").json()["warnings"]:
        expect(page.get_by_text(warning)).to_be_visible()

    link(page, "Fit a model").click()
    field(page, "Kernel").select_option("linear")
    expect(field(page, "Gamma")).to_have_count(0)
    field(page, "C").fill("2.5")
    button(page, "Fit").click()
    expect(page.get_by_text("SVM · linear · C 2.5")).to_be_visible()
    assert api.get(f"/api/v1/models/{name}").json()["params"]["C"] == 2.5


def test_a_refused_upload_shows_why_and_an_option_settles_it(tab):
    page = tab.open("datasets")
    rows = b"a,b,class\n" + b"1,2,x\n3,4,y\n" * 5 + b"5,6\n"
    field(page, "File").set_input_files(
        {"name": f"{unique()}.csv", "mimeType": "text/csv", "buffer": rows}
    )
    with page.expect_response(lambda reply: reply.status == 422) as refusal:
        button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text(refusal.value.json()["detail"])
    field(page, "ragged").select_option("skip")
    button(page, "Upload").click()
    assert len(cells(page, "Rows")) == 10
    assert tab.take_refusals() == [422]


def test_a_refused_or_failed_fit_shows_the_reason(tab, api):
    xor = {"rows": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [0, 0, 1, 1]}
    page = tab.open(f"fit?dataset={upload(api, xor)}&kernel=linear&cv=")
    field(page, "C").fill("-1")
    button(page, "Fit").click()
    expect(page.get_by_role("alert")).to_contain_text("greater than 0")
    expect(field(page, "C")).to_have_attribute("aria-invalid", "true")
    assert tab.take_refusals() == [422]

    page.get_by_text("More settings").click()
    field(page, "Loss").select_option("hard_margin")
    button(page, "Fit").click()
    expect(page.get_by_role("alert")).to_contain_text("not_separable")


def test_fitting_again_keeps_sigma_and_the_weights_of_labels(tab, api):
    name = upload(api)
    first = fit(api, name, sigma=2, class_weight={"oolong": 3}, cv=5)
    page = tab.open(f"models/{name}")
    link(page, "Fit again").click()
    expect(field(page, "Sigma")).to_have_value("2")
    button(page, "Fit").click()
    page.wait_for_url(f"**/{name}@2")
    assert api.get(f"/api/v1/models/{name}").json()["params"] == first["params"]


def test_a_model_whose_dataset_is_gone_asks_for_one_and_can_lend_its_settings(tab, api):
    name, other = upload(api), upload(api)
    first = fit(api, name, algorithm="knn", k=3)
    api.delete(f"/api/v1/datasets/{name}")
    page = tab.open(f"models/{name}")
    link(page, "Fit again").click()
    expect(field(page, "Dataset")).to_have_value("")
    field(page, "Dataset").select_option(other)
    field(page, "k").fill("9")
    field(page, "Same settings as").fill(f"{name}@1")
    expect(field(page, "k")).to_have_count(0)
    button(page, "Fit").click()
    page.wait_for_url(f"**/{name}@2")
    second = api.get(f"/api/v1/models/{name}").json()
    assert (second["params"], second["dataset"]["name"]) == (first["params"], other)


def test_a_long_fit_shows_its_progress_and_can_be_cancelled(tab, api):
    random = np.random.default_rng(0)
    noise = {"rows": random.random((4000, 8)).tolist(), "labels": [0, 1] * 2000}
    name = upload(api, noise)
    page = tab.open(f"fit?dataset={name}&search=grid")
    field(page, "Values of gamma").fill(" ".join(str(n / 100) for n in range(1, 101)))
    button(page, "Fit").click()
    expect(page.get_by_text("Fitting…")).to_be_visible()
    expect(page.get_by_role("progressbar")).not_to_have_attribute("value", "0")
    button(page, "Cancel").click()
    expect(page.get_by_text("The fit was cancelled")).to_be_visible()
    assert api.get(f"/api/v1/models/{name}").status_code == 404

    with page.expect_response(lambda reply: reply.status == 202):
        button(page, "Fit").click()
    link(page, "Jobs").click()
    jobs = page.get_by_role("row").filter(has_text=name)
    button(jobs, "Cancel").click()
    expect(jobs.get_by_text("cancelled", exact=True)).to_have_count(2)


def test_text_from_a_table_is_never_markup_or_shell(tab, api, tmp_path):
    tag, odd = "<img src=x onerror=alert(1)>", "it's $(touch made) `touch made` \\ \u202e"
    rows = [{tag: n % 7, "kind": tag, odd: f"{tag}{n % 2}", "y": n % 3} for n in range(30)]
    name = upload(api, {"rows": rows, "label": "y"})
    page = tab.open(f"fit?dataset={name}")
    field(page, "Label").select_option(odd)
    assert "\u202e" not in card(page, "The same with curl").text_content()
    assert run_shown_command(page, api, tmp_path)["label"] == odd
    assert list(tmp_path.iterdir()) == []

    for path in f"datasets/{name}", *(f"models/{name}/{view}" for view in ("rows", "predict", "")):
        settle(tab.open(path))
        expect(page.locator("main")).to_contain_text(tag)
        expect(page.locator("main img")).to_have_count(0)


def test_an_id_too_long_for_a_float_keeps_its_digits(tab, api):
    table = {"rows": [[0], [1]], "labels": ["a", "b"], "ids": [2**60 + 1, 7]}
    assert str(2**60 + 1) in cells(tab.open(f"datasets/{upload(api, table)}"), "Rows")[0]


def test_deleting_asks_first(tab, api):
    name = upload(api)
    fit(api, name)
    page = tab.open(f"datasets/{name}")
    button(page, "Delete").click()
    page.keyboard.press("Escape")
    assert api.get(f"/api/v1/datasets/{name}").status_code == 200
    for kind, view, action in ("datasets", "", "Delete"), ("models", "versions", "Delete model"):
        button(tab.open(f"{kind}/{name}/{view}"), action).click()
        button(page.get_by_role("dialog"), "Delete").click()
        page.wait_for_url(f"**/#/{kind}")
        assert api.get(f"/api/v1/{kind}/{name}").status_code == 404
    expect(tab.open(f"models/{name}").get_by_role("alert")).to_contain_text(name)
    assert tab.take_refusals() == [404]


def test_a_new_server_asks_for_its_key_and_offers_the_example(new_tab, tmp_path):
    keys = {"api_key": "the-key", "predict_key": "lesser"}
    with Server(tmp_path, workers=1, **keys) as server, server.client() as api:
        tab = new_tab(server)
        page = tab.page
        page.goto(server.url)
        for key, refusal in ("wrong", "not one of this server's"), ("lesser", "only predictions"):
            field(page, "API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_role("dialog")).to_contain_text(refusal)
        field(page, "API key").fill("the-key")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No datasets yet")).to_be_visible()
        assert tab.take_refusals() == [401, 401, 403]

        link(page, "Models").click()
        expect(page.get_by_text("No models yet")).to_be_visible()
        button(page, "Use the example data").click()
        expect(field(page, "Label")).to_have_value("tea")
        assert "the-key" not in page.content()
        assert run_shown_command(page, api, tmp_path, ANALOGIZER_API_KEY="the-key")["n_rows"] == 240
        with page.expect_download() as download:
            button(tab.open("models/teas"), "Export").click()
        exported = api.get("/api/v1/models/teas/export").content
        assert download.value.path().read_bytes() == exported

        settle(page)
        button(page, "Forget key").click()
        expect(field(page, "API key")).to_be_visible()
        assert tab.take_refusals() == [401]

import csv
import io
import json

import numpy as np
import pytest

from tests.harness import unique
from tests.service.web.helpers import API, LINE, fit, problem


@pytest.fixture
def ask(api, line_model):
    return lambda route, **request: api.post(f"{API}/models/{line_model}/{route}", **request)


@pytest.mark.parametrize(
    "content",
    [
        '{"rows": [[0], [11]]}',
        "[[0], [11]]",
        '{"rows": [{"x": 0, "other": "passed over"}, {"x": 11}]}',
        '{"columns": ["other", "x"], "rows": [[5, 0], [5, 11]]}',
        '{"x": 0}\n{"x": 11}\n',
        "other,x\n5,0\n5,11\n",
    ],
)
def test_rows_in_any_form_get_the_same_answer_under_curls_content_type(ask, line_model, content):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = ask("predict", content=content, headers=form).json()
    values = np.array(reply.pop("decision_values"))
    assert values.argmax(axis=1).tolist() == [0, 1]
    assert reply == {
        "model": line_model,
        "version": 1,
        "classes": ["a", "b"],
        "labels": ["a", "b"],
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "rows"),
        ({"rows": [[1, 2]]}, "2"),
        ({"rows": [[1], [1, 2]]}, "Row 1"),
        ({"rows": [["high"]]}, "high"),
        ({"rows": [{"y": 1}]}, "x"),
        ({"rows": [[1]], "inclde": ["machines"]}, "inclde"),
        ({"rows": [[1]], "include": ["rows"]}, "machines"),
        ({"rows": [[1]], "ids": [1, 2]}, "ids"),
    ],
)
def test_bad_rows_get_422_that_names_the_cause(ask, body, named):
    assert named in problem(ask("predict", json=body), 422)["detail"]


def test_machine_values_and_ids_come_when_asked_for(ask):
    reply = ask("predict", json={"rows": [[3]], "include": ["machines"], "ids": ["r1"]}).json()
    assert reply["machine_values"] == [reply["decision_values"][0][1:]]
    assert reply["ids"] == ["r1"]
    for content in ("key,x\nr1,3\n", '[{"key": "r1", "x": 3}]'):
        assert ask("predict?include=machines&id=key", content=content).json() == reply


def test_the_csv_reply_holds_what_the_json_reply_does(api):
    url = f"{API}/models/{fit(api, probability=True)}/predict"
    body = {"rows": [[0], [1e6]], "ids": ["r1", "r2"]}
    expected = api.post(url, json=body).json()
    reply = api.post(url, json=body, headers={"Accept": "text/csv"})
    header, *lines = csv.reader(io.StringIO(reply.text))
    assert header == ["id", "label", "decision_a", "decision_b", "probability_a", "probability_b"]
    assert [line[:2] for line in lines] == [["r1", "a"], ["r2", expected["labels"][1]]]
    numbers = np.hstack([expected["decision_values"], expected["probabilities"]])
    assert np.array(lines)[:, 2:].astype(float) == pytest.approx(numbers)
    assert json.loads(reply.headers["Analogizer-Warnings"]) == expected["warnings"] != []


def test_support_vectors_are_paged(api, line_model):
    url = f"{API}/models/{line_model}/support-vectors"
    whole = api.get(url).json()
    assert [item["row"] for item in whole["items"]] == [
        LINE["rows"][item["index"]] for item in whole["items"]
    ]
    page = api.get(url, params={"offset": 1, "limit": 1}).json()
    assert page == {"items": whole["items"][1:2], "total": len(whole["items"])}


def test_explain_gives_the_top_rows_behind_each_answer(ask):
    reply = ask("explain", json={"rows": [[11]], "top": 1}).json()
    (explanation,) = reply["explanations"]
    assert (explanation["label"], [e["label"] for e in explanation["examples"]]) == ("b", ["b"])
    assert ask("explain?top=1", content="x\n11\n").json() == reply
    problem(ask("explain", json={"rows": [[11]], "top": 0}), 422)


def test_evaluate_takes_a_dataset_inline_data_or_a_file(api, ask):
    table, name = LINE | {"labels": ["a", "b", "b", "b"]}, unique()
    api.put(f"{API}/datasets/{name}", json=table).raise_for_status()
    for request in [
        {"json": {"dataset": name}},
        {"json": {"data": table}},
        {"json": table},
        {"content": "x,truth\n0,a\n1,b\n10,b\n11,b\n", "params": {"label": "truth"}},
    ]:
        scores = ask("evaluate", **request).json()
        assert (scores["accuracy"], scores["confusion_matrix"]) == (0.75, [[1, 0], [1, 2]])
    problem(ask("evaluate", json={}), 422)
    problem(ask("evaluate", json={"dataset": "absent"}), 404)


def test_evaluate_scores_the_label_that_is_asked_for_over_the_models_own(api):
    dataset, content = unique(), "x,first,checked\n0,a,a\n1,a,b\n10,b,b\n11,b,b\n"
    api.put(f"{API}/datasets/{dataset}?label=first&ignore=checked", content=content)
    name = fit(api, dataset=dataset)
    api.put(f"{API}/datasets/{dataset}?label=first", content=content).raise_for_status()
    for label, accuracy in (None, 1), ("first", 1), ("checked", 0.75):
        body = {"dataset": dataset, "label": label}
        assert api.post(f"{API}/models/{name}/evaluate", json=body).json()["accuracy"] == accuracy


def test_boundary_gives_a_grid_of_the_models_own_answers(api):
    square = {
        "rows": [[0, 0], [0, 1], [5, 0], [5, 1]],
        "labels": list("llrr"),
        "columns": ["u", "v"],
    }
    url = f"{API}/models/{fit(api, data=square)}"
    grid = api.get(f"{url}/boundary", params={"x": "u", "y": "v", "resolution": 4}).json()
    rows = [[u, v] for v in grid["y"]["values"] for u in grid["x"]["values"]]
    labels = api.post(f"{url}/predict", json={"rows": rows}).json()["labels"]
    assert np.ravel(grid["labels"]).tolist() == labels
    problem(api.get(f"{url}/boundary", params={"x": "w", "y": "v"}), 422)


@pytest.mark.parametrize("cell", ["true", "false", "[1]", "{}"])
@pytest.mark.parametrize(
    "form", ['{"rows": [[0], [1], [%s]]}', '{"rows": [{"x": 0}, {"x": 1}, {"x": %s}]}']
)
def test_what_is_no_number_is_found_among_the_zeros_and_ones_of_a_batch(ask, form, cell):
    reply = ask("predict", content=form % cell)
    problem(reply, 422)
    assert reply.json()["errors"][0]["loc"] == ["rows", 2, "x"]

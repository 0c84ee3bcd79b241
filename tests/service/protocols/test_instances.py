"""KServe V1, TensorFlow Serving and MLflow, which share their layouts of rows."""

import json

import pandas as pd
import pytest

from tests.service.protocols.samples import COLUMNS, MATRIX, RECORDS, fit, native, numeric_table

ROUTES = pytest.mark.parametrize("route", ["/v1/models/{}:predict", "/models/{}/invocations"])


def predictions(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["predictions"]


@ROUTES
@pytest.mark.parametrize(
    "body",
    [
        {"instances": MATRIX},
        {"instances": [{"features": row} for row in MATRIX]},
        {"inputs": MATRIX},
        {"inputs": {"features": MATRIX}},
    ],
)
def test_a_matrix_gives_the_native_labels(api, numeric, numeric_answer, route, body):
    assert predictions(api.post(route.format(numeric), json=body)) == numeric_answer["predict"]


@ROUTES
@pytest.mark.parametrize(
    "body",
    [
        {"instances": RECORDS},
        {"instances": [{name: [cell] for name, cell in row.items()} for row in RECORDS]},
        {"instances": [COLUMNS]},
        {"inputs": COLUMNS},
        {"inputs": {name: [[cell] for cell in cells] for name, cells in COLUMNS.items()}},
    ],
)
def test_named_columns_give_the_native_probabilities(api, mixed, mixed_answer, route, body):
    asked = {"signature_name": "predict_proba", "params": {"predict_method": "predict_proba"}}
    reply = api.post(route.format(mixed), json=body | asked)
    assert predictions(reply) == mixed_answer["predict_proba"]


@ROUTES
def test_lone_values_are_rows_of_a_one_feature_model(api, route):
    name = fit(api, {"rows": [[0], [1], [10], [11]], "labels": list("aabb")})
    assert predictions(api.post(route.format(name), json={"instances": [0.5, 10.5]})) == ["a", "b"]


@ROUTES
def test_a_list_column_is_one_cell_of_an_instance(api, route):
    table = numeric_table()
    rows = [{"vector": row} for row in table["rows"]]
    name = fit(api, {"rows": rows, "labels": table["labels"]})
    asked = [{"vector": row} for row in MATRIX]
    for body in ({"instances": asked}, {"instances": MATRIX}, {"inputs": {"vector": MATRIX}}):
        reply = api.post(route.format(name), json=body)
        assert predictions(reply) == native(api, name, asked)["predict"]


@ROUTES
def test_a_bare_nan_is_missing_and_the_text_nan_is_kept(api, mixed, route):
    body = '{"instances": [{"colour": "a \\"NaN\\"", "length": NaN, "weight": 1}]}'
    reply = api.post(route.format(mixed), content=body)
    assert len(predictions(reply)) == 1
    assert 'a "NaN"' in reply.json()["warnings"][0]


@ROUTES
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "empty"),
        ("{", "not valid JSON"),
        ("[[1, 2, 3]]", "JSON object"),
        ("{}", "exactly one"),
        ('{"instances": [[1, 2, 3]], "inputs": [[1, 2, 3]]}', "exactly one"),
        ('{"instances": []}', "no rows"),
        ('{"instances": [1, 2, 3]}', "Row 0"),
        ('{"instances": [[1, 2, Infinity]]}', "finite"),
        ('{"instances": [[1, 2, "x"]]}', "not a number"),
        ('{"instances": [{"a": [1], "b": [1], "c": [1]}, 5]}', "Instance 1"),
        ('{"inputs": {"a": [1], "b": [1], "c": [1, 2]}}', "same length"),
        ('{"inputs": {"a": [1], "b": [1]}}', "'c'"),
    ],
)
def test_a_wrong_body_is_refused_with_its_cause(api, numeric, route, body, cause):
    reply = api.post(route.format(numeric), content=body)
    assert (reply.status_code, reply.headers["Content-Type"]) == (400, "application/json")
    assert cause in reply.json()["error"]


@pytest.mark.parametrize("selector", ["/versions/2", "/labels/next", "@2"])
def test_tensorflow_serving_names_a_version_or_label(api, numeric, next_answer, selector):
    body = {"instances": MATRIX, "signature_name": "decision_function"}
    reply = api.post(f"/v1/models/{numeric}{selector}:predict", json=body)
    assert reply.json() == {"predictions": next_answer["decision_function"]}
    statuses = api.get(f"/v1/models/{numeric}{selector}").json()["model_version_status"]
    assert [(each["version"], each["state"]) for each in statuses] == [("2", "AVAILABLE")]


def test_columnar_inputs_are_answered_with_outputs(api, numeric, numeric_answer):
    body = {"inputs": MATRIX, "signature_name": "serving_default"}
    reply = api.post(f"/v1/models/{numeric}:predict", json=body)
    assert reply.json()["outputs"] == numeric_answer["predict"]


def test_only_a_model_with_a_live_version_is_listed_and_ready(api, numeric):
    waiting = fit(api, numeric_table(), promote=False)
    assert {numeric, waiting} & set(api.get("/v1/models").json()["models"]) == {numeric}
    assert api.get(f"/v1/models/{waiting}").status_code == 404
    status = api.get(f"/v1/models/{numeric}").json()
    assert (status["name"], status["ready"]) == (numeric, True)
    assert [each["version"] for each in status["model_version_status"]] == ["1", "2"]


@pytest.mark.parametrize("orient", ["split", "records"])
def test_mlflow_takes_a_data_frame(api, mixed, mixed_answer, orient):
    frame = json.loads(pd.DataFrame(COLUMNS).to_json(orient=orient))
    body = {f"dataframe_{orient}": frame, "params": {"predict_method": "decision_function"}}
    reply = api.post(f"/models/{mixed}@1/invocations", json=body)
    assert reply.json() == {"predictions": mixed_answer["decision_function"]}


@pytest.mark.parametrize("index", [True, False])
def test_mlflow_takes_csv(api, mixed, mixed_answer, index):
    text, headers = pd.DataFrame(COLUMNS).to_csv(index=index), {"Content-Type": "text/csv"}
    reply = api.post(f"/models/{mixed}/invocations", content=text, headers=headers)
    assert predictions(reply) == mixed_answer["predict"]


def test_mlflow_s_errors_have_its_codes(api, numeric):
    absent = api.post("/models/absent/invocations", json={"inputs": MATRIX})
    assert (absent.status_code, absent.json()["error_code"]) == (404, "RESOURCE_DOES_NOT_EXIST")
    ragged = {"dataframe_split": {"columns": ["c", "b", "a"], "data": [[1, 2]]}}
    wrong = api.post(f"/models/{numeric}/invocations", json=ragged)
    assert (wrong.status_code, wrong.json()["error_code"]) == (400, "BAD_REQUEST")
    assert "Row 0 has 2 cells" in wrong.json()["message"]

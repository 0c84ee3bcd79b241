"""tritonclient, KServe's client and MLflow's get the native API's answers."""

import json

import pytest

from tests.service.protocols.client_programs import CLIENTS, run_client
from tests.service.protocols.samples import COLUMNS, MATRIX, PREDICT_KEY


@pytest.fixture(scope="module")
def ask(server, guarded, numeric, mixed):
    given = {
        "url": server.url,
        "guarded_url": guarded.url,
        "predict_key": PREDICT_KEY,
        "numeric": numeric,
        "mixed": mixed,
        "matrix": MATRIX,
        "columns": COLUMNS,
    }

    def run(script):
        output = run_client("python", CLIENTS / script, stdin=json.dumps(given))
        return json.loads(output.splitlines()[-1])

    return run


@pytest.fixture(scope="module")
def triton(ask):
    return ask("ask_triton.py")


@pytest.fixture(scope="module")
def kserve(ask):
    return ask("ask_kserve.py")


def test_triton_gets_the_labels_by_default(triton, numeric_answer):
    assert triton["default"] == triton["float32"] == {"predict": numeric_answer["predict"]}
    assert set(numeric_answer["predict"]) == {3, 7}
    assert triton["id"] == "r-1"


@pytest.mark.parametrize("way", ["both", "async", "gzip", "deflate", "key"])
def test_triton_gets_the_native_decision_values(triton, numeric_answer, way):
    assert triton[way] == numeric_answer


@pytest.mark.parametrize("way", ["version", "alias", "ref"])
def test_triton_reaches_another_version(triton, numeric_answer, next_answer, way):
    assert triton[way] == next_answer != numeric_answer


@pytest.mark.parametrize("way", ["columns", "columns_json"])
def test_triton_sends_named_columns_with_text_and_nan(triton, mixed_answer, way):
    assert triton[way] == mixed_answer


def test_triton_reads_health_and_metadata(triton, numeric):
    assert triton["live"] and triton["ready"]
    assert triton["model_ready"] == [True, True, False]
    assert "binary_tensor_data" in triton["server"]["extensions"]
    assert triton["metadata"]["versions"] == ["1", "2"]
    assert triton["config"]["input"][0] == {
        "name": "colour",
        "data_type": "TYPE_STRING",
        "dims": [-1],
    }
    listed = [entry["version"] for entry in triton["index"] if entry["name"] == numeric]
    assert listed == ["1", "2"]


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [("narrow", "400", "3"), ("unknown_route", "404", "no route"), ("no_key", "401", "Bearer")],
)
def test_triton_shows_an_error_s_cause(triton, call, status, cause):
    assert triton[call][0] == status
    assert cause in triton[call][1]
    assert "exception occurred in the client" not in triton[call][1]


def test_kserve_predicts_over_v1(kserve, numeric_answer, next_answer):
    got = kserve["v1"]
    assert got["live"] is got["model_ready"] is True
    assert got["default"] == got["key"] == {"predictions": numeric_answer["predict"]}
    assert got["alias"] == {"predictions": next_answer["predict"]}


def test_kserve_explains(kserve, api, numeric):
    native = api.post(f"/api/v1/models/{numeric}/explain", json={"rows": MATRIX}).json()
    assert kserve["v1"]["explained"]["explanations"] == native["explanations"]


def test_kserve_shows_an_error_s_cause(kserve, api, numeric):
    native = api.post(f"/api/v1/models/{numeric}/predict", json={"rows": [[1, 2]]}).json()
    status, message = kserve["v1"]["narrow"]
    assert status == 400
    assert native["detail"] in message
    assert kserve["v1"]["no_key"][0] == 401


def test_kserve_predicts_over_v2(kserve, numeric_answer, mixed_answer):
    got = kserve["v2"]
    assert got["live"] is got["ready"] is True
    assert got["model_ready"] == [True, False]
    assert got["default"] == {"predict": numeric_answer["predict"]}
    assert got["columns"] == got["columns_binary"] == mixed_answer


def test_mlflow_s_client_sends_arrays_and_frames_with_nan(ask, numeric_answer, mixed_answer):
    got = ask("ask_mlflow.py")
    assert got["array"] == got["unnamed_frame"] == numeric_answer["predict"]
    assert got["frame"] == got["arrays"] == mixed_answer["predict"]
    assert got["probabilities"] == mixed_answer["predict_proba"]

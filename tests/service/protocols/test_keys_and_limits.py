import gzip
import json

import pytest

from tests.service.protocols.samples import API_KEY, PREDICT_KEY

PREDICTING = ["/v2/models/{}/infer", "/v1/models/{}:predict", "/models/{}/invocations"]


def body_for(path, n_rows=1):
    rows = [[1, 2, 3]] * n_rows
    if path.startswith("/v2"):
        return {"inputs": [{"name": "x", "datatype": "FP64", "shape": [n_rows, 3], "data": rows}]}
    return {"instances": rows}


@pytest.fixture(scope="module")
def client(guarded):
    with guarded.client() as client:
        yield client


@pytest.mark.parametrize(
    ("method", "path", "statuses"),
    [
        ("GET", "/v2/health/live", [200, 200, 200]),
        ("GET", "/v2/health/ready", [200, 200, 200]),
        ("GET", "/v2", [401, 200, 200]),
        ("GET", "/v2/models/{}", [401, 200, 200]),
        ("GET", "/v2/models/{}/versions/1/ready", [401, 200, 200]),
        ("GET", "/v1/models/{}", [401, 200, 200]),
        ("GET", "/models/{}/health", [401, 200, 200]),
        *[("POST", path, [401, 200, 200]) for path in PREDICTING],
        ("POST", "/v1/models/{}:explain", [401, 403, 200]),
        ("POST", "/v2/repository/index", [401, 403, 200]),
        ("GET", "/v2/models", [401, 403, 200]),
        ("GET", "/v1/models", [401, 403, 200]),
    ],
)
def test_each_key_opens_only_its_routes(client, numeric, method, path, statuses):
    for key, status in zip(["wrong", PREDICT_KEY, API_KEY], statuses, strict=True):
        body = body_for(path) if method == "POST" else None
        headers = {"Authorization": f"Bearer {key}"}
        reply = client.request(method, path.format(numeric), json=body, headers=headers)
        assert reply.status_code == status
        assert ("error" in reply.json()) == (status != 200)


@pytest.mark.parametrize("path", PREDICTING)
def test_the_body_limit_counts_after_decompression(client, numeric, path):
    body = gzip.compress(json.dumps(body_for(path)).encode() + b" " * 20_000)
    reply = client.post(path.format(numeric), content=body, headers={"Content-Encoding": "gzip"})
    assert reply.status_code == 413
    assert "20,000 bytes" in reply.json()["error"]


@pytest.mark.parametrize("path", PREDICTING)
def test_the_cell_limit_holds(client, numeric, path):
    assert client.post(path.format(numeric), json=body_for(path, 300)).status_code == 200
    reply = client.post(path.format(numeric), json=body_for(path, 400))
    assert reply.status_code == 413
    assert "1,000" in reply.json()["error"]


def test_a_huge_shape_is_refused_before_its_data_is_looked_at(api, numeric):
    huge = {"name": "x", "datatype": "FP64", "shape": [2**30, 2**30], "data": [1]}
    assert api.post(f"/v2/models/{numeric}/infer", json={"inputs": [huge]}).status_code == 413

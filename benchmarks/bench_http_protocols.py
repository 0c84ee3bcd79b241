"""Each inference protocol at 16 connections, beside our native JSON and beside MLServer."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.measuring import Comparison, Record
from benchmarks.options import Options
from benchmarks.serving import peers
from benchmarks.serving.cases import (
    Case,
    analogizer_with,
    arrays,
    as_json,
    best_loads,
    cases,
    csv,
    measure,
    v2_json,
)
from benchmarks.serving.load import Call
from benchmarks.targets import Target

BINARY_TENSORS = Target("Binary tensors, beside native JSON", floor=1)
PROTOCOLS = Target("Protocols, beside MLServer", floor=1)

_JSON_LENGTH = "Inference-Header-Content-Length"


def run(options: Options) -> Iterator[Record]:
    chosen = cases(["digits"], options)
    with tempfile.TemporaryDirectory() as name:
        peers.store_models(Path(name), {case.model: case.reference for case in chosen})
        mlserver = best_loads(peers.mlservers(Path(name)), chosen, v2_json, options)
    with analogizer_with(chosen) as server:
        for case, peer in zip(chosen, mlserver, strict=True):
            native = measure(server.url, case, arrays, options)
            for title, form in _FORMS.items():
                load = measure(server.url, case, form, options)
                if form is v2_binary:
                    rates = {"native JSON": native.rate}
                    yield Comparison(BINARY_TENSORS, case.title, load.rate, rates, "req/s")
                note = f"{load}; {load.rate / native.rate:.2f}× native JSON"
                rates = {"MLServer": peer.rate}
                yield Comparison(
                    PROTOCOLS, f"{title}, {case.title}", load.rate, rates, "req/s", note
                )


def v2_binary(url: str, case: Case) -> Call:
    """As tritonclient sends it by default."""
    return _binary_call(url, case, {"input-0": case.rows})


def v2_binary_columns(url: str, case: Case) -> Call:
    return _binary_call(url, case, dict(zip(case.columns, case.rows.T, strict=True)))


def v1_instances(url: str, case: Case) -> Call:
    body = as_json({"instances": case.rows})
    return Call(f"{url}/v1/models/{case.model}:predict", body, _predictions)


def mlflow_split(url: str, case: Case) -> Call:
    body = as_json({"dataframe_split": {"columns": case.columns, "data": case.rows}})
    return Call(f"{url}/models/{case.model}/invocations", body, _predictions)


def mlflow_csv(url: str, case: Case) -> Call:
    native = csv(url, case)
    return Call(f"{url}/models/{case.model}/invocations", native.body, _predictions, native.headers)


def _binary_call(url: str, case: Case, tensors: dict[str, np.ndarray]) -> Call:
    inputs = [
        {
            "name": name,
            "shape": values.shape,
            "datatype": "FP64",
            "parameters": {"binary_data_size": values.nbytes},
        }
        for name, values in tensors.items()
    ]
    header = as_json({"inputs": inputs, "parameters": {"binary_data_output": True}})
    body = b"".join([header, *(values.tobytes() for values in tensors.values())])
    headers = {_JSON_LENGTH: str(len(header))}
    return Call(f"{url}/v2/models/{case.model}/infer", body, _binary_labels, headers)


def _binary_labels(reply: httpx.Response) -> np.ndarray:
    length = int(reply.headers[_JSON_LENGTH])
    assert json.loads(reply.content[:length])["outputs"][0]["datatype"] == "INT64"
    return np.frombuffer(reply.content[length:], "<i8")


def _predictions(reply: httpx.Response) -> Any:
    return reply.json()["predictions"]


_FORMS = {
    "V2 binary": v2_binary,
    "V2 binary columns": v2_binary_columns,
    "V2 JSON": v2_json,
    "V1": v1_instances,
    "MLflow split": mlflow_split,
    "MLflow CSV": mlflow_csv,
}

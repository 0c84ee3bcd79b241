"""Asks with tritonclient, as it comes. Reads what to ask, and prints what it got, as JSON."""

import json
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

given = json.load(sys.stdin)
numeric, mixed = given["numeric"], given["mixed"]
client = triton.InferenceServerClient(given["url"].removeprefix("http://"))
guarded = triton.InferenceServerClient(given["guarded_url"].removeprefix("http://"))


def tensor(name, values, dtype, **options):
    array = np.array(values, dtype)
    described = triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype))
    return described.set_data_from_numpy(array, **options)


def columns(**options):
    return [
        tensor(name, values, object if name == "colour" else np.float64, **options)
        for name, values in given["columns"].items()
    ]


def outputs(*names, **options):
    return [triton.InferRequestedOutput(name, **options) for name in names]


def arrays(result):
    names = [output["name"] for output in result.get_response()["outputs"]]
    return {name: result.as_numpy(name).tolist() for name in names}


def refusal(call):
    try:
        call()
    except InferenceServerException as error:
        return [error.status(), error.message()]


matrix = [tensor("input-0", given["matrix"], np.float64)]
both = outputs("predict", "decision_function")
every = ("predict", "decision_function", "predict_proba")
key = {"Authorization": f"Bearer {given['predict_key']}"}

got = {
    "live": client.is_server_live(),
    "ready": client.is_server_ready(),
    "model_ready": [client.is_model_ready(numeric, version) for version in ("", "2", "9")],
    "server": client.get_server_metadata(),
    "metadata": client.get_model_metadata(numeric),
    "config": client.get_model_config(mixed),
    "index": client.get_model_repository_index(),
    "default": arrays(client.infer(numeric, matrix)),
    "float32": arrays(client.infer(numeric, [tensor("x", given["matrix"], np.float32)])),
    "both": arrays(client.infer(numeric, matrix, outputs=both)),
    "async": arrays(client.async_infer(numeric, matrix, outputs=both).get_result()),
    "version": arrays(client.infer(numeric, matrix, "2", both)),
    "alias": arrays(client.infer(numeric, matrix, "next", both)),
    "ref": arrays(client.infer(f"{numeric}@next", matrix, outputs=both)),
    "id": client.infer(numeric, matrix, request_id="r-1").get_response()["id"],
    "columns": arrays(client.infer(mixed, columns(), outputs=outputs(*every))),
    "columns_json": arrays(
        client.infer(mixed, columns(binary_data=False), outputs=outputs(*every, binary_data=False))
    ),
    "narrow": refusal(lambda: client.infer(numeric, [tensor("x", [[1, 2]], np.float32)])),
    "unknown_route": refusal(client.get_log_settings),
    "no_key": refusal(lambda: guarded.infer(numeric, matrix)),
    "key": arrays(guarded.infer(numeric, matrix, outputs=both, headers=key)),
}
for name in ("gzip", "deflate"):
    packed = {"request_compression_algorithm": name, "response_compression_algorithm": name}
    got[name] = arrays(client.infer(numeric, matrix, outputs=both, **packed))
print(json.dumps(got, default=bytes.decode))

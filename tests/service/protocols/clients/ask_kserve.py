"""Asks with KServe's client, as it comes. Reads what to ask, and prints what it got, as JSON."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput

given = json.load(sys.stdin)
url, numeric, mixed = given["url"], given["numeric"], given["mixed"]
instances = {"instances": given["matrix"]}
key = {"Authorization": f"Bearer {given['predict_key']}"}


def tensor(name, values, datatype):
    array = np.array(values, object if datatype == "BYTES" else np.float64)
    described = InferInput(name, list(array.shape), datatype)
    described.set_data_from_numpy(array)
    return described


def arrays(reply):
    return {output.name: output.as_numpy().tolist() for output in reply.outputs}


async def refusal(call):
    try:
        await call
    except httpx.HTTPStatusError as error:
        return [error.response.status_code, str(error)]


async def ask_v1():
    async with InferenceRESTClient() as client:
        return {
            "live": await client.is_server_live(url),
            "model_ready": await client.is_model_ready(url, numeric),
            "default": await client.infer(url, instances, numeric),
            "alias": await client.infer(url, instances, f"{numeric}@next"),
            "explained": await client.explain(url, numeric, instances),
            "narrow": await refusal(client.infer(url, {"instances": [[1, 2]]}, numeric)),
            "no_key": await refusal(client.infer(given["guarded_url"], instances, numeric)),
            "key": await client.infer(given["guarded_url"], instances, numeric, headers=key),
        }


async def ask_v2():
    matrix = InferInput("input-0", list(np.shape(given["matrix"])), "FP64", given["matrix"])
    columns = [
        tensor(name, values, "BYTES" if name == "colour" else "FP64")
        for name, values in given["columns"].items()
    ]
    every = [RequestedOutput(name) for name in ("predict", "decision_function", "predict_proba")]
    as_json = InferRequest(mixed, columns, request_outputs=every)
    as_bytes = InferRequest(
        mixed, columns, parameters={"binary_data_output": True}, request_outputs=every
    )
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        return {
            "live": await client.is_server_live(url),
            "ready": await client.is_server_ready(url),
            "model_ready": [await client.is_model_ready(url, name) for name in (numeric, "absent")],
            "default": arrays(await client.infer(url, InferRequest(numeric, [matrix]), numeric)),
            "columns": arrays(await client.infer(url, as_json, mixed)),
            "columns_binary": arrays(await client.infer(url, as_bytes, mixed)),
        }


print(json.dumps({"v1": asyncio.run(ask_v1()), "v2": asyncio.run(ask_v2())}))

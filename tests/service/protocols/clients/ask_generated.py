"""Does the main job with the client that was generated into the package `generated`."""

import io
import json
import sys

from generated import AuthenticatedClient
from generated.api.datasets import put_dataset
from generated.api.models import fit, list_support_vectors, predict
from generated.models import FitRequest, PredictRequest
from generated.types import File

given = json.load(sys.stdin)
name = given["name"]

with AuthenticatedClient(given["url"], token="not-needed-on-loopback") as client:
    table = File(io.BytesIO(given["csv"].encode()))
    dataset = put_dataset.sync(name, client=client, body=table, label="fruit")
    version = fit.sync(name, client=client, body=FitRequest(dataset=name, c=10))
    answer = predict.sync(name, client=client, body=PredictRequest(rows=given["rows"]))
    vectors = list_support_vectors.sync(name, client=client, limit=2)
    refused = fit.sync(name, client=client, body=FitRequest(dataset=name, c=-1))

got = {
    "n_rows": dataset.n_rows,
    "version": version.version,
    "n_support": version.n_support,
    "labels": answer.labels,
    "decision_values": answer.decision_values,
    "total": vectors.total,
    "indices": [vector.index for vector in vectors.items],
    "refused": [refused.code, refused.errors[0].loc],
}
print(json.dumps(got))

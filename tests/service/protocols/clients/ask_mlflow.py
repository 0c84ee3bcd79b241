"""Asks with MLflow's scoring client. Reads what to ask, and prints what it got, as JSON."""

import json
import sys

import numpy as np
import pandas as pd
from mlflow.pyfunc.scoring_server.client import ScoringServerClient

given = json.load(sys.stdin)


def predictions(model, data, **params):
    host, port = given["url"].removeprefix("http://").split(":")
    client = ScoringServerClient(host, f"{port}/models/{given[model]}")
    client.ping()
    return client.invoke(data, params or None)["predictions"]


frame = pd.DataFrame(given["columns"])
got = {
    "array": predictions("numeric", np.array(given["matrix"])),
    "unnamed_frame": predictions("numeric", pd.DataFrame(given["matrix"])),
    "frame": predictions("mixed", frame),
    "arrays": predictions("mixed", {name: frame[name].to_numpy() for name in frame}),
    "probabilities": predictions("mixed", frame, predict_method="predict_proba"),
}
print(json.dumps(got))

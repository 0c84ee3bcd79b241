"""Small tables to fit, rows to ask about, and the native API's answers to compare with."""

import numpy as np

from tests.harness import unique

API_KEY, PREDICT_KEY = "the-api-key", "the-predict-key"

MATRIX = [[1.0, 2.0, 0.0], [-2.0, 0.0, 1.0], [2.0, -1.0, 1.0], [-1.0, -2.0, -1.0]]
COLUMNS = {
    "weight": [0.5, None, -1.0, 2.0],
    "colour": ["red", "grün", "blue", "red"],
    "length": [-1.5, 0.25, 2.0, 1.0],
}
RECORDS = [dict(zip(COLUMNS, cells, strict=True)) for cells in zip(*COLUMNS.values(), strict=True)]


def numeric_table(labels=(3, 7)):
    X = np.random.default_rng(0).normal(size=(60, 3))
    chosen = [labels[int(total > 0)] for total in X[:, 0] + X[:, 1] / 2]
    return {"rows": X.tolist(), "labels": chosen, "columns": ["a", "b", "c"]}


def mixed_table():
    random = np.random.default_rng(1)
    rows = []
    for position in range(90):
        colour, label = [("red", "apple"), ("grün", "lime"), ("blue", "plüm")][position % 3]
        length, weight = random.normal(position % 3 - 1, size=2).tolist()
        rows.append({"colour": colour, "length": length, "weight": weight, "fruit": label})
    return {"rows": rows, "label": "fruit"}


def fit(api, table, name=None, **fields):
    name = name or unique()
    reply = api.post(f"/api/v1/models/{name}/fit?wait=100", json={"data": table, **fields})
    assert reply.status_code == 201, reply.text
    return name


def native(api, ref, rows):
    """The native answer, under the names and in the shapes of scikit-learn's methods."""
    reply = api.post(f"/api/v1/models/{ref}/predict", json={"rows": rows}).raise_for_status().json()
    values = reply["decision_values"]
    answer = {
        "predict": reply["labels"],
        "decision_function": [row[1] for row in values] if len(values[0]) == 2 else values,
    }
    return answer | ({"predict_proba": reply["probabilities"]} if "probabilities" in reply else {})

"""Datasets and models, made through the API for a test to look at."""

from importlib.resources import files

from tests.harness import unique

TEAS = files("analogizer_service") / "examples" / "teas.csv"


def upload(api, table=None):
    """Store a JSON table, or else the example, and return its name."""
    name = unique()
    url = f"/api/v1/datasets/{name}"
    if table is None:
        reply = api.put(url, params={"label": "tea", "id": "sample"}, content=TEAS.read_bytes())
    else:
        reply = api.put(url, json=table)
    assert reply.status_code == 201, reply.text
    return name


def fit(api, name, **fields):
    """Fit the dataset `name` as the model `name`, and return the version."""
    reply = api.post(f"/api/v1/models/{name}/fit?wait=110", json={"dataset": name, **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()

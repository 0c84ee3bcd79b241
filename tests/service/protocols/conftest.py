import pytest

from tests.harness import Server, unique
from tests.service.protocols.samples import (
    API_KEY,
    MATRIX,
    PREDICT_KEY,
    RECORDS,
    fit,
    mixed_table,
    native,
    numeric_table,
)


@pytest.fixture(scope="package")
def numeric(api):
    """Three numbers, and the labels 3 and 7. Version 1 is live, and version 2 is `next`."""
    name = fit(api, numeric_table(), name=unique("numeric"))
    fit(api, numeric_table(), name=name, algorithm="svm", kernel="linear", promote=False)
    api.put(f"/api/v1/models/{name}/aliases/next", json={"version": 2}).raise_for_status()
    return name


@pytest.fixture(scope="package")
def mixed(api):
    """A category and two numbers, three text labels, and probabilities."""
    return fit(api, mixed_table(), probability=True)


@pytest.fixture(scope="package")
def numeric_answer(api, numeric):
    return native(api, numeric, MATRIX)


@pytest.fixture(scope="package")
def next_answer(api, numeric):
    return native(api, f"{numeric}@next", MATRIX)


@pytest.fixture(scope="package")
def mixed_answer(api, mixed):
    return native(api, mixed, RECORDS)


@pytest.fixture(scope="package")
def guarded(api, numeric, tmp_path_factory):
    """A server with both keys, low limits and a copy of the `numeric` model."""
    settings = {"api_key": API_KEY, "predict_key": PREDICT_KEY, "max_predict_bytes": 20_000}
    folder = tmp_path_factory.mktemp("guarded")
    with (
        Server(folder, "--no-trainer", workers=1, max_cells=1_000, **settings) as server,
        server.client() as client,
    ):
        exported = api.get(f"/api/v1/models/{numeric}/export").content
        client.post(f"/api/v1/models/{numeric}/import", content=exported).raise_for_status()
        yield server

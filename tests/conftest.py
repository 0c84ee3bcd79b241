from pathlib import Path

import pytest

from tests.harness import Server


def pytest_addoption(parser):
    parser.addoption(
        "--data", type=Path, help="folder of public data sets; their tests are skipped without it"
    )
    parser.addoption("--database-url", help="run the shared server on this database")
    parser.addoption("--storage-url", help="run the shared server on this file store")


@pytest.fixture(scope="session")
def public_data(request):
    """The folder given with --data."""
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs the public data sets: pass --data=FOLDER")
    return folder


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    """One server for the whole run. Tests keep apart by using `harness.unique` names."""
    with Server(
        tmp_path_factory.mktemp("server"),
        database_url=request.config.getoption("--database-url"),
        storage_url=request.config.getoption("--storage-url"),
    ) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    """An httpx client on the shared server's root: `api.get("/api/v1/models")`."""
    with server.client() as client:
        yield client

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--data", type=Path, help="folder of public data sets; their tests are skipped without it"
    )


@pytest.fixture(scope="session")
def public_data(request):
    """The folder given with --data."""
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs the public data sets: pass --data=FOLDER")
    return folder

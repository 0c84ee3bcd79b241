import pytest

from tests.harness import Server
from tests.service.web.helpers import fit


@pytest.fixture(scope="session")
def strict_server(tmp_path_factory):
    """A server with both keys, one allowed host and origin, small limits and the default log."""
    with Server(
        tmp_path_factory.mktemp("strict"),
        api_key="full-key",
        predict_key="predict-key",
        allowed_hosts="ml.example.test",
        cors_origins="https://app.example.test",
        max_body_bytes=200_000,
        max_predict_bytes=50_000,
        client_timeout=1,
        log_level="info",
    ) as running:
        yield running


@pytest.fixture(scope="session")
def strict(strict_server):
    with strict_server.client() as client:
        yield client


@pytest.fixture(scope="session")
def line_model(api):
    """The name of an SVM on the shared server. Tests leave it as it is."""
    return fit(api)


@pytest.fixture(scope="session")
def strict_model(strict):
    return fit(strict)


@pytest.fixture(scope="session")
def routes():
    from flask import Flask

    from analogizer_service.api.routing import routes_of
    from analogizer_service.app import BLUEPRINTS

    app = Flask(__name__, static_folder=None)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return list(routes_of(app).values())

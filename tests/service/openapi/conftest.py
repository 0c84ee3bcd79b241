import pytest

from tests.harness import Server


@pytest.fixture(scope="package")
def document(api):
    return api.get("/openapi.json").json()


@pytest.fixture(scope="package")
def points(document, tmp_path_factory):
    """A server to spoil, with the dataset and model that the document's own examples make."""
    with (
        Server(tmp_path_factory.mktemp("points"), workers=1, api_key="the-api-key") as server,
        server.client() as client,
    ):
        for method, path in [("put", "datasets/{name}"), ("post", "models/{name}/fit")]:
            body = document["paths"][f"/api/v1/{path}"][method]["requestBody"]
            example = body["content"]["application/json"]["example"]
            url = f"/api/v1/{path.format(name='points')}"
            patience = {"wait": 100} if method == "post" else {}
            assert client.request(method, url, json=example, params=patience).status_code == 201
        yield server

import gzip

import pytest

from tests.harness import unique


def answered(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()


class Version(dict):
    """A fitted version's fields, and the calls that can be made on it."""

    def __init__(self, api, fields):
        super().__init__(fields)
        self.api, self.url = api, f"/api/v1/models/{fields['name']}@{fields['version']}"

    def get(self, action, **query):
        return answered(self.api.get(f"{self.url}/{action}", params=query), 200)

    def post(self, action, **body):
        return answered(self.api.post(f"{self.url}/{action}", json=body), 200)

    def predict(self, rows):
        include = {"include": ["machines"]} if self["machines"] else {}
        return self.post("predict", rows=rows, **include)

    def listing(self):
        return self.get("support-vectors", limit=10_000)["items"]


@pytest.fixture(scope="session")
def try_fit(api):
    def post(name=None, **body):
        return api.post(f"/api/v1/models/{name or unique()}/fit?wait=100", json=body)

    return post


@pytest.fixture(scope="session")
def fit(api, try_fit):
    return lambda **body: Version(api, answered(try_fit(**body), 201))


@pytest.fixture(scope="session")
def upload(api, public_data):
    """Store a public file as it is, and give the dataset's name."""

    def put(file, **options):
        content, name = (public_data / file).read_bytes(), unique()
        content = gzip.decompress(content) if file.endswith(".gz") else content
        answered(api.put(f"/api/v1/datasets/{name}", content=content, params=options), 201)
        return name

    return put

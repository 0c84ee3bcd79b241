import pytest

from tests.harness import unique
from tests.service.web.helpers import API, fit, problem


def answering(api, ref):
    return api.post(f"{API}/models/{ref}/predict", json={"rows": [[0]]}).json()["version"]


def test_aliases_promote_and_roll_back_and_guard_their_versions(api):
    name = fit(api)
    fit(api, name, promote=False)
    url = f"{API}/models/{name}"
    assert (answering(api, name), answering(api, f"{name}@2")) == (1, 2)
    assert api.put(f"{url}/aliases/live", json={"version": 2}).status_code == 200
    assert api.put(f"{url}/aliases/old", json={"version": 1}).status_code == 200
    assert (answering(api, name), answering(api, f"{name}@old")) == (2, 1)
    listed = api.get(f"{API}/models?limit=10000").json()["items"]
    assert [m["aliases"] for m in listed if m["name"] == name] == [{"live": 2, "old": 1}]

    problem(api.put(f"{url}/aliases/live", json={"version": 3}), 404)
    problem(api.put(f"{url}/aliases/live", json={"version": True}), 422)
    problem(api.delete(f"{url}@1"), 409, "conflict")
    assert api.delete(f"{url}/aliases/old").status_code == 204
    assert api.delete(f"{url}@1").status_code == 204
    assert [item["version"] for item in api.get(f"{url}/versions").json()["items"]] == [2]

    assert api.delete(url).status_code == 204
    problem(api.post(f"{url}/predict", json={"rows": [[0]]}), 404, "not_found")
    assert answering(api, fit(api, name)) == 3


def test_an_exported_model_answers_the_same_once_imported(api, line_model):
    exported = api.get(f"{API}/models/{line_model}/export")
    assert f"{line_model}-1.analogizer" in exported.headers["Content-Disposition"]
    url, rows = f"{API}/models/{unique()}", {"rows": [[2], [7]]}
    assert api.post(f"{url}/import", content=exported.content).status_code == 201
    assert api.post(f"{url}/import?promote=false", content=exported.content).json()["version"] == 2
    problem(api.post(f"{url}/import", content=exported.content[:-1]), 422, "invalid_model_file")
    original = api.post(f"{API}/models/{line_model}/predict", json=rows).json()
    copy = api.post(f"{url}/predict", json=rows).json()
    assert (copy["version"], copy["decision_values"]) == (1, original["decision_values"])


@pytest.mark.parametrize(
    "query",
    ["limit=10001", "offset=-1", "limit=ten", "limt=1", "limit=1&limit=2", "offset=" + "9" * 30],
)
def test_a_bad_page_gets_422_that_points_at_the_parameter(api, query):
    body = problem(api.get(f"{API}/models?{query}"), 422, "invalid_input")
    assert body["errors"][0]["loc"] == [query.partition("=")[0]]


def test_head_gives_the_headers_alone(api, line_model):
    for path in (line_model, f"{line_model}/export"):
        reply = api.head(f"{API}/models/{path}")
        assert (reply.status_code, reply.content) == (200, b"")
        assert int(reply.headers["Content-Length"]) == len(api.get(reply.url).content)

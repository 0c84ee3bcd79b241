import re
import stat

import pytest

from analogizer_service.api.guard import Guard
from analogizer_service.api.routing import Access, Route
from analogizer_service.errors import CannotStart, ForeignHost, Unauthorized
from analogizer_service.server.keys import settle_api_key
from analogizer_service.settings import Settings
from tests.harness import unique
from tests.service.web.helpers import API, LINE, fit, problem

PREDICT_KEY = {"Authorization": "Bearer predict-key"}
ORIGIN = "https://app.example.test"
# Only ever given to Settings, never listened on.
PUBLIC = "0.0.0.0"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_need_no_key(api, host):
    assert api.get(f"{API}/models", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test:80"])
@pytest.mark.parametrize("path", [f"{API}/models", "/healthz"])
def test_a_foreign_host_header_is_refused(api, host, path):
    body = problem(api.get(path, headers={"Host": host}), 403, "foreign_host")
    assert "ANALOGIZER_ALLOWED_HOSTS" in body["detail"]


def test_a_listed_host_is_answered(strict):
    assert strict.get("/healthz", headers={"Host": "ml.example.test:443"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_request_from_another_site_is_refused_and_changes_nothing(api, headers):
    name = unique()
    reply = api.post(f"{API}/models/{name}/fit", json={"data": LINE}, headers=headers)
    problem(reply, 403, "cross_site")
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert api.get(f"{API}/models/{name}").status_code == 404


def test_our_own_pages_and_links_to_them_are_answered(api, server):
    assert api.get(f"{API}/models", headers={"Origin": server.url}).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Accept": "text/html"}
    reply = api.get("/", headers=link)
    assert (reply.status_code, reply.next_request.url.path) == (302, "/ui/")


def test_a_listed_origin_gets_its_preflight_without_a_key_and_can_read_errors(strict_server):
    asking = {"Origin": ORIGIN, "Sec-Fetch-Site": "cross-site"}
    with strict_server.client(headers=asking) as browser:
        preflight = browser.options(f"{API}/models/m/predict")
        refusal = browser.get(f"{API}/models")
        stranger = browser.options(f"{API}/models", headers={"Origin": "https://other.test"})
    assert preflight.status_code == 204
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    assert preflight.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert (refusal.status_code, refusal.headers["Access-Control-Allow-Origin"]) == (401, ORIGIN)
    assert stranger.status_code == 403
    assert "Access-Control-Allow-Origin" not in stranger.headers


@pytest.mark.parametrize("header", ["", "Bearer wrong", "Basic full-key", b"Bearer \xe9", "Bearer"])
def test_a_missing_or_wrong_key_gets_401(strict, header):
    reply = strict.get(f"{API}/models", headers={"Authorization": header})
    problem(reply, 401, "unauthorized")
    assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_every_route_asks_for_the_key_it_declares(strict_server, routes):
    with strict_server.client(headers={}) as client:
        for route in routes:
            path = re.sub("<[^>]*>", "absent", route.rule)
            keyless = client.request(route.method, path).status_code
            predicting = client.request(route.method, path, headers=PREDICT_KEY).status_code
            assert (keyless == 401) == (route.access > Access.OPEN), route.rule
            assert (predicting == 403) == (route.access is Access.FULL), route.rule


def test_under_the_prefix_nothing_is_open_and_the_predict_key_only_predicts(routes):
    lenient = [r.rule for r in routes if r.rule.startswith(API) and r.access < Access.FULL]
    assert lenient == [f"{API}/models/<ref>/predict"]


def test_elsewhere_only_health_and_static_pages_are_open(routes):
    opened = {route.rule for route in routes if route.access is Access.OPEN}
    health = {"/", "/healthz", "/readyz", "/v2/health/live", "/v2/health/ready"}
    pages = {"/ui", "/ui/", "/ui/<path:file>", "/docs", "/docs/<file>", "/openapi.json"}
    assert opened == health | pages


def test_in_the_protocols_the_predict_key_only_predicts_and_describes(routes):
    """A model's route there takes the predict key unless it says otherwise."""
    lenient = [r for r in routes if r.access is Access.PREDICT and not r.rule.startswith(API)]
    actions = {(route.method, route.rule.rpartition(">")[2]) for route in lenient}
    predicting = {("POST", action) for action in ("/infer", ":predict", "/invocations")}
    describing = {("GET", end) for end in ("/v2", "", "/config", "/ready", "/health", "/ping")}
    assert actions == predicting | describing


@pytest.mark.parametrize("algorithm", ["svm", "knn"])
def test_the_predict_key_sees_no_training_value_in_answers_warnings_or_errors(strict, algorithm):
    rows = [{"dose": 7310.25 + i, "ward": f"secret{i % 2}", "y": "ab"[i % 2]} for i in range(8)]
    table = {"rows": rows, "label": "y", "ids": [f"secret-id{i}" for i in range(8)]}
    url = f"{API}/models/{fit(strict, data=table, algorithm=algorithm)}/predict"
    bodies = [
        {"rows": [{"dose": 1e9, "ward": "new"}]},
        {"rows": [{"dose": None, "ward": None}]},
        {"rows": [{"dose": "high", "ward": 3}]},
        {"rows": [{"dose": 1}]},
        {"rows": [[1]]},
        {"rows": [[1, "secre"]], "include": ["examples"]},
    ]
    replies = [strict.post(url, json=body, headers=PREDICT_KEY) for body in bodies]
    assert len(replies[0].json()["warnings"]) == 2
    assert [reply.status_code for reply in replies] == [200, 200, 422, 422, 422, 422]
    for reply in replies:
        assert not re.search(r"secret|\b7,?31\d", reply.text)


def test_another_address_gets_a_private_key_that_lasts(tmp_path, caplog):
    settings = Settings(host=PUBLIC, data_dir=tmp_path)
    key = settle_api_key(settings, replica=False).get_secret_value()
    file = tmp_path / "api-key"
    assert len(key) >= 32
    assert file.read_text().strip() == key
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [file]
    assert str(file) in caplog.text
    assert key not in caplog.text
    assert settle_api_key(settings, replica=False).get_secret_value() == key


@pytest.mark.parametrize("given", [{"predict_key": "p"}, {"cors_origins": "*"}])
def test_loopback_gets_a_key_once_strangers_are_expected(tmp_path, given):
    assert settle_api_key(Settings(data_dir=tmp_path), replica=False) is None
    assert settle_api_key(Settings(data_dir=tmp_path, **given), replica=False) is not None


def test_a_replica_never_makes_its_own_key(tmp_path):
    with pytest.raises(CannotStart, match="ANALOGIZER_API_KEY"):
        settle_api_key(Settings(host=PUBLIC, data_dir=tmp_path), replica=True)
    assert not list(tmp_path.iterdir())


def test_on_another_address_the_key_guards_and_listed_hosts_spare_the_probes():
    def check(path, access, **settings):
        environ = {"REQUEST_METHOD": "GET", "PATH_INFO": path, "HTTP_HOST": "sibling:8000"}
        guard = Guard(Settings(host=PUBLIC, api_key="k", **settings))
        return guard.check(environ, Route("GET", path, "", {}, access=access))

    with pytest.raises(Unauthorized):
        check("/metrics", Access.FULL)
    with pytest.raises(ForeignHost):
        check("/metrics", Access.FULL, allowed_hosts="ml")
    assert check("/readyz", Access.OPEN, allowed_hosts="ml") is None

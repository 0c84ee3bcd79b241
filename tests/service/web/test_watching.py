import logging
import re

from prometheus_client.parser import text_string_to_metric_families

from analogizer_service import logs
from tests.harness import unique, wait_until
from tests.service.web.helpers import API, fit


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def test_metrics_add_up_over_the_workers(strict_server, strict):
    name = fit(strict)
    for _ in range(3):
        with strict_server.client() as one, strict_server.client() as other:
            for client in (one, other):
                client.post(f"{API}/models/{name}/predict", json={"rows": [[0], [1]]})

    def predicted():
        counted = samples(strict, "analogizer_predicted_rows_total")
        return [sample.value for sample in counted if sample.labels["model"] == name]

    wait_until(lambda: predicted() == [12], 5)
    answered = samples(strict, "analogizer_requests_total")
    labels = {"method": "POST", "route": f"{API}/models/<ref>/predict", "status": "200"}
    assert next(sample.value for sample in answered if sample.labels == labels) >= 6
    assert samples(strict, "analogizer_request_seconds_bucket")


def test_clients_cannot_add_label_values(strict):
    strict.get("/made-up")
    strict.request("MADEUP", "/healthz")
    strict.post(f"{API}/models/made-up/predict", json={"rows": [[0]]})
    wait_until(lambda: 'route="unknown",status="405"' in strict.get("/metrics").text, 5)
    assert not re.search("made-?up", strict.get("/metrics").text, re.IGNORECASE)


def test_the_log_is_json_with_request_ids_and_no_rows_or_keys(strict_server, strict, strict_model):
    name, identifier = unique(), unique("request")
    strict.put(f"{API}/datasets/{name}?id=id", content="id,x,label\nprivate1,1,private2\n")
    strict.delete(f"{API}/datasets/{name}/rows/private1")
    refused = strict.post(
        f"{API}/models/{strict_model}/predict",
        json={"rows": [["private3"]]},
        headers={"X-Request-ID": identifier},
    )
    assert refused.headers["X-Request-ID"] == identifier
    (entry,) = wait_until(
        lambda: [e for e in strict_server.log_entries() if e.get("request_id") == identifier], 5
    )
    assert (entry["status"], entry["error"]) == (422, refused.json()["code"])
    assert entry["model"] == strict_model
    assert not re.search("private|full-key|predict-key", strict_server.log())


def test_an_odd_request_id_is_replaced(api):
    reply = api.get("/healthz", headers={"X-Request-ID": 'a "b"'})
    assert re.fullmatch("[0-9a-f]{16}", reply.headers["X-Request-ID"])


def test_a_logged_exception_shows_where_it_arose_but_not_its_message():
    cell = "private"
    try:
        float(cell)
    except ValueError as error:
        record = logging.makeLogRecord(
            {"levelname": "ERROR", "exc_info": (ValueError, error, None)}
        )
    line = logs._JSONFormatter(quote_exceptions=False).format(record)
    assert "ValueError" in line
    assert "float(cell)" in line
    assert cell not in line


def test_the_root_tells_programs_that_the_server_is_alive(api):
    assert api.get("/").json() == {"status": "alive"}

from collections import Counter
from contextlib import ExitStack

from analogizer_service.api.context import LONG_REQUESTS
from tests.harness import Server, unique, wait_until
from tests.service.web.helpers import API, LINE, connect, fit, head, read_reply


def assert_serving(server, model):
    """A starved server would hold these until the clients around them timed out."""
    with server.client(timeout=10) as client:
        assert client.get("/healthz").status_code == 200
        assert client.get("/readyz").status_code == 200
        reply = client.post(f"{API}/models/{model}/predict", json={"rows": [[11]]})
        assert reply.json()["labels"] == ["b"]


def test_stalled_clients_of_every_kind_do_not_starve_others(server, line_model):
    stalled = [
        b"",
        b"GET /healthz HT",
        head("PUT", f"{API}/datasets/{unique()}", "Content-Length: 99") + b"x,",
        head("POST", f"{API}/models/{line_model}/predict", "Content-Length: 99") + b"{",
    ]
    with ExitStack() as clients:
        for sent in stalled * 50:
            clients.enter_context(connect(server, sent))
        assert_serving(server, line_model)


def test_a_client_that_stalls_is_told_so_and_dropped(strict_server):
    body = head("PUT", f"{API}/datasets/d", "Authorization: Bearer full-key", "Content-Length: 9")
    with (
        connect(strict_server) as silent,
        connect(strict_server, b"GET /healthz HT") as in_headers,
        connect(strict_server, body + b"x") as in_body,
    ):
        for client in (in_headers, in_body):
            status, reply = read_reply(client)
            assert (status, reply["code"]) == (408, "request_timeout")
            assert client.recv(1) == b""
        assert silent.recv(1) == b""


def test_uploads_and_waiting_fits_beyond_their_share_are_answered_at_once(api, tmp_path):
    model_file = api.get(f"{API}/models/{fit(api)}/export").content
    with (
        Server(tmp_path, "--no-trainer", workers=1) as server,
        server.client(timeout=10) as client,
        ExitStack() as held,
    ):
        client.post(f"{API}/models/m/import", content=model_file).raise_for_status()
        client.put(f"{API}/datasets/d", json=LINE).raise_for_status()
        body = b'{"dataset": "d"}'
        waiting = head("POST", f"{API}/models/m/fit?wait=99", f"Content-Length: {len(body)}") + body
        for _ in range(LONG_REQUESTS):
            held.enter_context(connect(server, waiting))
        wait_until(lambda: client.get(f"{API}/jobs").json()["total"] == LONG_REQUESTS)
        upload = head("PUT", f"{API}/datasets/e", "Content-Length: 9", "Expect: 100-continue")
        for _ in range(LONG_REQUESTS):
            assert b"100 Continue" in held.enter_context(connect(server, upload)).recv(99)
        with connect(server, upload) as one_too_many:
            assert read_reply(one_too_many)[1]["code"] == "busy"

        assert client.post(f"{API}/models/m/fit?wait=99", content=body).status_code == 202
        assert_serving(server, "m")


def test_connections_spread_over_the_workers(strict_server):
    with ExitStack() as held:
        clients = [held.enter_context(connect(strict_server, head("GET", "/"))) for _ in range(40)]
        ports = {client.getsockname()[1] for client in clients}
        for client in clients:
            read_reply(client)
        shares = Counter(
            process.pid
            for process in strict_server.family()
            for connection in process.net_connections()
            if connection.raddr and connection.raddr.port in ports
        )
    assert len(shares) == 2
    assert min(shares.values()) >= 10

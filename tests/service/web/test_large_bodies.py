import gzip
import socket

from tests.harness import unique
from tests.service.web.helpers import API, connect, head, read_reply

N_ROWS = 300_000
TABLE = b"x,label\n" + b"1.5,a\n2.5,b\n" * (N_ROWS // 2)


def upload(name, body, *headers):
    return head("PUT", f"{API}/datasets/{name}", f"Content-Length: {len(body)}", *headers) + body


def test_a_large_body_ends_where_the_next_request_begins(server):
    stored = gzip.compress(TABLE, compresslevel=0)
    requests = upload(unique(), TABLE) + upload(unique(), stored, "Content-Encoding: gzip")
    with connect(server, requests[: -len(stored) + 10]) as client:
        first = read_reply(client)
        client.sendall(stored[10:])
        for status, reply in (first, read_reply(client)):
            assert (status, reply["n_rows"]) == (201, N_ROWS)


def test_a_large_body_that_is_cut_short_is_refused_and_not_stored(server, api):
    name = unique()
    with connect(server, upload(name, TABLE)[:-6]) as client:
        client.shutdown(socket.SHUT_WR)
        status, reply = read_reply(client)
    assert status == 400
    assert f"ended after {len(TABLE) - 6:,} of" in reply["detail"]
    assert api.get(f"{API}/datasets/{name}").status_code == 404

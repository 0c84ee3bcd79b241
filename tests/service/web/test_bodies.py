import gzip
import re
import socket
import zlib

import pytest

from tests.harness import unique
from tests.service.web.helpers import API, connect, head, problem, read_reply

ROWS = b'{"rows": [[0], [11]]}'
CSV = b"x,label\n0,a\n1,a\n10,b\n11,b\n"
KEY = "Authorization: Bearer full-key"


@pytest.fixture
def predict(strict, strict_model):
    return lambda **request: strict.post(f"{API}/models/{strict_model}/predict", **request)


@pytest.mark.parametrize(
    ("encoding", "content"),
    [
        ("identity", b"\xef\xbb\xbf" + ROWS),
        ("gzip", gzip.compress(ROWS, mtime=0)),
        ("gzip", gzip.compress(ROWS[:9], mtime=0) + gzip.compress(ROWS[9:], mtime=0)),
        ("deflate", zlib.compress(ROWS)),
    ],
    ids=["byte order mark", "gzip", "two gzip members", "deflate"],
)
def test_a_compressed_body_is_read_whole(predict, encoding, content):
    reply = predict(content=content, headers={"Content-Encoding": encoding})
    assert reply.json()["labels"] == ["a", "b"]


@pytest.mark.parametrize(
    ("encoding", "content"),
    [("gzip", ROWS), ("gzip", gzip.compress(ROWS, mtime=0)[:-3]), ("gzip", b""), ("br", ROWS)],
    ids=["not gzip", "cut", "empty", "brotli"],
)
def test_a_damaged_or_unknown_compression_gets_400(predict, encoding, content):
    reply = predict(content=content, headers={"Content-Encoding": encoding})
    assert encoding in problem(reply, 400, "unreadable_body")["detail"]


@pytest.mark.parametrize("way", ["length", "chunks", "gzip"])
def test_the_limit_is_exact_however_the_body_is_sent(predict, way):
    def send(size):
        body = ROWS.ljust(size)
        if way == "gzip":
            return predict(content=gzip.compress(body), headers={"Content-Encoding": "gzip"})
        return predict(content=body if way == "length" else iter([body[:99], body[99:]]))

    assert send(50_000).status_code == 200
    assert "50,000" in problem(send(50_001), 413, "over_limit")["detail"]


def test_a_client_that_sends_far_too_much_still_reads_the_refusal(predict):
    problem(predict(content=bytes(30_000_000)), 413)


@pytest.mark.parametrize(
    ("header", "body"),
    [
        (f"Content-Length: {len(CSV) + 9}", CSV),
        ("Transfer-Encoding: chunked", b"%x\r\n%s\r\n" % (len(CSV), CSV)),
        ("Transfer-Encoding: chunked", b"%x\r\n%s\r\nzz\r\n" % (len(CSV), CSV)),
    ],
)
def test_a_body_that_is_cut_short_stores_nothing(api, server, header, body):
    path = f"{API}/datasets/{unique()}"
    with connect(server, head("PUT", path, header) + body) as client:
        client.shutdown(socket.SHUT_WR)
        status, reply = read_reply(client)
    assert (status, reply["code"]) == (400, "unreadable_body")
    assert api.get(path).status_code == 404


def test_a_client_that_expects_100_is_asked_for_its_body(strict_server):
    asking = head(
        "PUT",
        f"{API}/datasets/{unique()}",
        KEY,
        f"Content-Length: {len(CSV)}",
        "Expect: 100-continue",
    )
    with connect(strict_server, asking) as client:
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(CSV)
        assert read_reply(client)[0] == 201


@pytest.mark.parametrize(("key", "status"), [(KEY, b"413"), ("Authorization: none", b"401")])
def test_a_refusal_comes_before_the_body_is_asked_for(strict_server, key, status):
    asking = head("PUT", f"{API}/datasets/d", key, "Content-Length: 999999", "Expect: 100-continue")
    with connect(strict_server, asking) as client:
        assert client.recv(12) == b"HTTP/1.1 " + status


def test_a_multipart_body_gives_its_one_file(predict):
    assert predict(files={"file": ("rows.csv", b"x\n11\n")}).json()["labels"] == ["b"]
    problem(predict(files={"upload": ("rows.csv", b"x\n11\n")}), 422)
    problem(predict(files={"file": ("rows.csv", b"x\n11\n")}, data={"label": "x"}), 422)
    cut = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\nx\n11\n'
    problem(predict(content=cut, headers={"Content-Type": "multipart/form-data; boundary=b"}), 400)


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999"])
def test_a_number_that_is_not_finite_is_pointed_at(predict, number):
    body = problem(predict(content=f'{{"rows": [[1], [{number}]]}}'), 400, "unreadable_body")
    assert number in body["detail"]
    assert body["errors"]


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[" * 20_000, b'{"a": "\xff"}', b"[1]", b"3"], ids=len
)
def test_a_body_that_is_no_json_object_gets_a_4xx(strict, content):
    reply = strict.post(f"{API}/models/m/fit", content=content)
    problem(reply, 422 if content in (b"[1]", b"3") else 400)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"hello there\r\n\r\n", 400),
        (head("POST", "/", "Content-Length: -1"), 400),
        (head("GET", "/" + "a" * 9000), 414),
        (head("GET", "/", "Cookie: " + "a" * 9000), 431),
    ],
    ids=["line", "length", "long url", "long header"],
)
def test_invalid_http_gets_a_problem_document(server, sent, status):
    with connect(server, sent) as client:
        got, body = read_reply(client)
    assert got == body["status"] == status


def test_an_unknown_route_or_method_gets_a_problem_document(api):
    problem(api.get("/api/v1/nothing"), 404, "not_found")
    reply = api.patch(f"{API}/models")
    problem(reply, 405, "method_not_allowed")
    assert "GET" in reply.headers["Allow"]


def all_replies(server, sent):
    """Everything that the server writes for these bytes and a last request after them."""
    last = head("GET", "/healthz", "Connection: close")
    with connect(server, sent + last) as client, client.makefile("rb") as replies:
        return replies.read()


def chunked(data):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(data), data)


def test_pipelined_requests_are_all_answered(server):
    assert all_replies(server, head("GET", "/healthz") * 2).count(b'{"status":"alive"}') == 3


@pytest.mark.parametrize("way", ["length", "chunks", "length and a stray line end"])
def test_the_next_request_starts_where_a_body_ends(server, line_model, way):
    path = f"{API}/models/{line_model}/predict"
    if way == "chunks":
        sent = head("POST", path, "Transfer-Encoding: chunked") + chunked(ROWS)
    else:
        sent = head("POST", path, f"Content-Length: {len(ROWS)}") + ROWS
        sent += b"" if way == "length" else b"\r\n"
    assert re.findall(rb"HTTP/1.1 (\d+)", all_replies(server, sent * 2)) == [b"200"] * 3


@pytest.mark.parametrize("way", ["length", "chunks"])
def test_a_body_that_is_left_unread_is_never_taken_for_a_request(server, way):
    body, path = head("GET", "/readyz"), f"{API}/nothing"
    if way == "chunks":
        sent = head("POST", path, "Transfer-Encoding: chunked") + chunked(body)
    else:
        sent = head("POST", path, f"Content-Length: {len(body)}") + body
    replies = all_replies(server, sent)
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"404"]
    assert b"Connection: close" in replies


@pytest.mark.parametrize("path", ["", "/export", "/nothing"])
def test_a_reply_to_head_ends_with_its_headers(server, line_model, path):
    replies = all_replies(server, head("HEAD", f"{API}/models/{line_model}{path}"))
    assert replies.partition(b"\r\n\r\n")[2].startswith(b"HTTP/1.1 200")

"""Small tables and raw sockets for the tests of the HTTP layer."""

import http.client
import json
import socket

from tests.harness import unique

API = "/api/v1"
LINE = {"rows": [[0], [1], [10], [11]], "labels": ["a", "a", "b", "b"], "columns": ["x"]}


def fit(client, name=None, **fields):
    """Fit a model, on LINE unless told otherwise, and return its name."""
    name = name or unique()
    if not fields.keys() & {"dataset", "data"}:
        fields["data"] = LINE
    reply = client.post(f"{API}/models/{name}/fit", params={"wait": 100}, json=fields)
    assert reply.status_code == 201, reply.text
    return name


def problem(reply, status, code=None):
    """Check that the reply is a problem document with this status, and return it."""
    assert reply.status_code == status, reply.text
    assert reply.headers["Content-Type"] == "application/problem+json"
    body = reply.json()
    assert body["status"] == status
    assert body["request_id"] == reply.headers["X-Request-ID"]
    assert code is None or body["code"] == code, body
    return body


def connect(server, sent=b""):
    client = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    client.sendall(sent)
    return client


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def read_reply(client):
    """The status and JSON body of the next reply on a raw socket."""
    with http.client.HTTPResponse(client) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())

"""The dataset routes, on a real server."""

import csv
import gzip
import io
import random
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest

from tests.harness import unique
from tests.service.tables.reading import workbook

TEAS = (files("analogizer_service") / "examples" / "teas.csv").read_bytes()
SMALL = "key,x,town,kind\nk1,1.5,Bern,a\nk2,,Chur,b\nk/3,3,,a\n"


@pytest.fixture
def name():
    return unique()


@pytest.fixture
def url(name):
    return f"/api/v1/datasets/{name}"


@pytest.fixture
def small(api, url):
    return ok(api.put(f"{url}?label=kind&id=key", content=SMALL), 201)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def rows_of(api, url, query=""):
    items = ok(api.get(f"{url}/rows?{query}"))["items"]
    return [(item["index"], item["id"], item["row"], item["label"]) for item in items]


def fit(api, name, **fields):
    return api.post(f"/api/v1/models/{name}/fit", json={"dataset": name, **fields})


def test_an_upload_is_described_listed_and_paged(api, url, name, small):
    assert small == ok(api.get(url))
    assert small in ok(api.get("/api/v1/datasets?limit=10000"))["items"]
    expected = {"name": name, "revision": 1, "n_rows": 3, "label": "kind", "warnings": []}
    assert small.items() >= expected.items()
    assert (small["classes"], small["class_counts"]) == (["a", "b"], {"a": 2, "b": 1})
    columns = [(each["name"], each["kind"], each["missing"]) for each in small["columns"]]
    assert columns == [("x", "number", 1), ("town", "category", 1)]
    assert rows_of(api, url, "offset=1&limit=1") == [(1, "k2", [None, "Chur"], "b")]
    assert ok(api.get(f"{url}/rows?offset=9")) == {"items": [], "total": 3}


@pytest.mark.parametrize(
    "sent",
    [
        {"content": gzip.compress(SMALL.encode()), "headers": {"Content-Encoding": "gzip"}},
        {"files": {"file": ("t.csv.gz", gzip.compress(SMALL.encode()))}},
        {"files": {"file": ("t.xlsx", workbook(data=csv.reader(io.StringIO(SMALL))))}},
        {"content": SMALL, "headers": {"Content-Type": "application/vnd.ms-excel"}},
    ],
    ids=["gzip", "multipart gzip", "multipart xlsx", "Windows' type for CSV"],
)
def test_a_table_may_be_sent_in_several_ways(api, url, small, sent):
    before = rows_of(api, url)
    assert ok(api.put(f"{url}?label=kind&id=key", **sent), 201)["revision"] == 2
    assert rows_of(api, url) == before


def test_revision_numbers_go_on_after_a_delete(api, url, small):
    assert api.delete(url).status_code == 204
    for response in (api.get(url), api.delete(url), api.post(f"{url}/rows", content=SMALL)):
        assert ok(response, 404)["code"] == "not_found"
    assert ok(api.put(url, content=SMALL), 201)["revision"] == 2


def test_a_known_id_replaces_its_row_in_place_and_a_retry_adds_nothing(api, url, small):
    more = "Kind;X;town;key\nc;9,5;Genf;k4\na;2;Bern;k2\n"
    for _ in range(2):
        dataset = ok(api.post(f"{url}/rows", content=more), 201)
    assert (dataset["n_rows"], dataset["class_counts"]) == (4, {"a": 3, "c": 1})
    assert ok(api.delete(f"{url}/rows/k%2F3"))["revision"] == 4
    assert rows_of(api, url) == [
        (0, "k1", [1.5, "Bern"], "a"),
        (1, "k2", [2, "Bern"], "a"),
        (2, "k4", [9.5, "Genf"], "c"),
    ]
    assert api.delete(f"{url}/rows/k%2F3").status_code == 404


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"x": 1, "town": "a", "kind": "a"}, "have ids"),
        ({"key": 5, "x": 1, "town": "a"}, "no labels"),
        ({"key": 5, "town": "a", "kind": "a"}, "lacks the feature 'x'"),
        ({"key": 5, "x": "big", "town": "a", "kind": "a"}, "not a number"),
        ({"key": 5, "x": 1, "town": "a", "kind": 3}, "mixed types"),
        ({"key": 5, "x": 1, "town": "a", "kind": "a", "new": 1}, "ignore=new"),
    ],
)
def test_a_refused_append_changes_nothing(api, url, small, row, cause):
    assert cause in ok(api.post(f"{url}/rows", json=[row]), 422)["detail"]
    assert ok(api.get(url)) == small


@pytest.mark.parametrize(
    ("first", "more", "classes"),
    [
        ("x,label\n1,01\n2,3\n", "x,label\n3,3\n4,1\n", ["01", "1", "3"]),
        ("x,label\n1,01\n2,3\n", '[{"x": 3, "label": 3}]', ["01", "3"]),
        ("x,label\n1,10\n2,3\n", '[{"x": 3, "label": "3"}]', [3, 10]),
        ('[{"x": 1, "label": true}]', "x,label\n3,true\n4,false\n", [False, True]),
    ],
)
def test_appended_labels_are_matched_by_their_text(api, url, first, more, classes):
    ok(api.put(url, content=first), 201)
    assert repr(ok(api.post(f"{url}/rows", content=more), 201)["classes"]) == repr(classes)


def test_concurrent_appends_lose_nothing(server, api, url, small):
    def append(number):
        with server.client() as client:
            row = {"key": number, "x": number, "town": "t", "kind": "b"}
            while (response := client.post(f"{url}/rows", json=[row])).status_code == 429:
                pass
            return ok(response, 201)["revision"]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(append, range(18))) == list(range(2, 20))
    assert sorted(row[1] for row in rows_of(api, url)[3:]) == list(range(18))


def test_any_run_of_changes_ends_as_a_dict_would(api, url, name):
    draw = random.Random(0)

    def rows(count):
        pick = draw.choice
        return {key: (pick([1.5, None, key]), pick("abc")) for key in draw.sample(range(40), count)}

    def records(rows):
        return [{"key": key, "x": x, "label": label} for key, (x, label) in rows.items()]

    expected = rows(30)
    ok(api.put(f"{url}?id=key", json=records(expected)), 201)
    for _ in range(40):
        if draw.random() < 0.5:
            del expected[key := draw.choice(list(expected))]
            dataset = ok(api.delete(f"{url}/rows/{key}"))
        else:
            expected |= (more := rows(draw.randint(1, 3)))
            dataset = ok(api.post(f"{url}/rows", json=records(more)), 201)
        listing = [(at, key, [x], label) for at, (key, (x, label)) in enumerate(expected.items())]
        assert rows_of(api, url, "offset=3") == listing[3:]
        assert dataset["class_counts"] == Counter(label for _, label in expected.values())
        assert dataset["columns"][0]["missing"] == [x for x, _ in expected.values()].count(None)
    ok(fit(api, name, algorithm="knn", k=1), 201)
    kept = ok(api.get(f"/api/v1/models/{name}/support-vectors"))["items"]
    assert (
        sorted((each["index"], each["id"], each["row"], each["label"]) for each in kept) == listing
    )


def test_a_body_that_is_cut_short_stores_nothing(server, api, url):
    head = f"PUT {url} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(SMALL) + 9}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall((head + SMALL).encode())
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    assert api.get(url).status_code == 404


def test_a_fit_may_choose_the_label_and_must_if_there_is_none(api, url, name):
    ok(api.put(url, content="x,code\n0,1.1\n1,1.10\n2,1.1\n3,1.10\n"), 201)
    detail = ok(fit(api, name), 422)["detail"]
    assert all(word in detail for word in ("label", "'x'", "'code'"))
    assert ok(fit(api, name, label="code"), 201)["classes"] == ["1.1", "1.10"]


def test_rows_with_no_label_are_left_out_and_indices_still_count_them(api, url, name):
    dataset = ok(api.put(f"{url}?label=y", content="x,y\n5,\n0,a\n7,NA\n2,b\n"), 201)
    assert "no label, which a fit leaves out: 2" in dataset["warnings"][0]
    assert ok(fit(api, name, kernel="linear"), 201)["n_rows"] == 2
    kept = ok(api.get(f"/api/v1/models/{name}/support-vectors"))["items"]
    assert [each["index"] for each in kept] == [1, 3]


def test_the_example_trains_and_the_same_file_predicts_and_evaluates(api, url, name):
    dataset = ok(api.put(f"{url}?label=tea&id=sample", content=TEAS), 201)
    assert (dataset["classes"], dataset["warnings"]) == (["black", "green", "oolong"], [])
    assert ok(fit(api, name, cv=5), 201)["cv"]["accuracy"] > 0.93
    model = f"/api/v1/models/{name}"
    answer = ok(api.post(f"{model}/predict", content=TEAS))
    assert answer["ids"][:2] == ["T001", "T002"]
    sheet = workbook(data=csv.reader(io.StringIO(TEAS.decode())))
    assert ok(api.post(f"{model}/predict", content=sheet)) == answer
    by_file = ok(api.post(f"{model}/evaluate", content=gzip.compress(TEAS)))
    assert by_file == ok(api.post(f"{model}/evaluate", json={"dataset": name}))


def test_json_lines_predict_with_no_content_type(api, url, name, small):
    ok(fit(api, name), 201)
    lines = '{"x": 1, "town": "Bern"}\n{"x": 2, "town": "Chur"}\n'
    assert len(ok(api.post(f"/api/v1/models/{name}/predict", content=lines))["labels"]) == 2

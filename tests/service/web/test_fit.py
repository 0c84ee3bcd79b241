import pytest

from tests.harness import unique, wait_until
from tests.service.web.helpers import API, LINE, fit, problem

XOR = {"rows": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [0, 0, 1, 1]}
TWO_LABELS = "x,size,side\n0,small,l\n1,small,r\n10,large,l\n11,large,r\n"


def test_a_fit_answers_with_the_version_at_its_location(api):
    name = unique()
    two_points = {"rows": [[0], [2]], "labels": ["a", "b"]}
    body = {"data": two_points, "kernel": "linear", "C": 10, "scale": "none"}
    reply = api.post(f"{API}/models/{name}/fit?wait=100", json=body)
    version = reply.json()
    assert (reply.status_code, version["name"], version["version"]) == (201, name, 1)
    assert version["machines"][0]["coef"] == pytest.approx([1], abs=1e-3)
    assert api.get(reply.headers["Location"]).json() == version


def test_a_fit_that_is_not_waited_for_answers_with_its_job(api):
    name = unique()
    reply = api.post(f"{API}/models/{name}/fit?wait=0", json={"data": LINE})
    assert (reply.status_code, reply.json()["model"]) == (202, name)
    location = reply.headers["Location"]
    wait_until(lambda: api.get(location).json()["state"] == "succeeded", 60)
    (job,) = api.get(f"{API}/jobs", params={"model": name, "state": "succeeded"}).json()["items"]
    assert (job["progress"], job["version"], job["error"]) == (1, 1, None)
    problem(api.post(f"{location}/cancel"), 409, "conflict")
    problem(api.get(f"{API}/jobs/absent"), 404, "not_found")


def test_a_failed_fit_answers_with_its_error_and_leaves_the_live_version(api):
    name = fit(api)
    body = {"data": XOR, "kernel": "linear", "loss": "hard_margin"}
    problem(api.post(f"{API}/models/{name}/fit", json=body), 422, "not_separable")
    assert api.get(f"{API}/models/{name}").json()["version"] == 1


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"C": 0}, 422, "'C' should be greater than 0"),
        ({"C": "10"}, 422, "'C'"),
        ({"kernal": "rbf"}, 422, "Did you mean 'kernel'?"),
        ({"search": {"gama": [1]}}, 422, "Did you mean 'gamma'?"),
        ({"kernel": "gaussian"}, 422, "'rbf'"),
        ({"k": 3}, 422, "k does not apply"),
        ({"promote": "maybe"}, 422, "'promote'"),
        ({"search": {"C": []}}, 422, "search.C"),
        ({"algorithm": "knn"}, 422, "4"),
        ({"dataset": "also"}, 422, "exactly one"),
        ({"data": None}, 422, "exactly one"),
        ({"data": None, "dataset": "absent"}, 404, "absent"),
        ({"from": "absent"}, 404, "absent"),
        ({"data": 3}, 422, "rows"),
        ({"data": {"rows": [[0], [1, 2]], "labels": [0, 1]}}, 422, "Row 1"),
        ({"data": {"rows": [[0], [1]], "labels": [0, 0]}}, 422, "one class"),
        ({"data": {"rows": [[0], [1]]}}, 422, "label"),
    ],
)
def test_a_bad_fit_is_refused_by_its_cause_before_it_is_queued(api, fields, status, named):
    name = unique()
    reply = api.post(f"{API}/models/{name}/fit?wait=0", json={"data": LINE} | fields)
    assert named in problem(reply, status)["detail"]
    assert api.get(f"{API}/jobs", params={"model": name}).json()["total"] == 0


@pytest.mark.parametrize(
    "path",
    ["-m/fit", "m@1/fit", "m" * 101 + "/fit", "m%00/fit", "m/fit?wait=-1", "m/fit?wait=nan"],
)
def test_a_bad_name_or_wait_gets_422(api, path):
    assert problem(api.post(f"{API}/models/{path}", json={"data": LINE}), 422)["errors"]


def test_a_bad_dataset_name_points_at_its_field(api):
    reply = api.post(f"{API}/models/m/fit", json={"dataset": "my data"})
    assert [fault["loc"] for fault in problem(reply, 422)["errors"]] == [["dataset"]]


def test_from_refits_the_newest_rows_with_the_same_settings_and_label(api):
    dataset = unique()
    api.put(f"{API}/datasets/{dataset}?label=side", content=TWO_LABELS).raise_for_status()
    name = fit(api, dataset=dataset, label="size", kernel="linear", C=7)
    api.post(f"{API}/datasets/{dataset}/rows", content="x,size,side\n12,large,l\n")
    version = api.post(f"{API}/models/{name}/fit", json={"from": name, "tol": 0.01}).json()
    assert (version["version"], version["n_rows"], version["dataset"]["revision"]) == (2, 5, 2)
    assert version["classes"] == ["large", "small"]
    assert version["params"].items() >= {"kernel": "linear", "C": 7, "tol": 0.01}.items()


def test_from_a_version_with_no_dataset_asks_for_rows(api, line_model):
    reply = api.post(f"{API}/models/{unique()}/fit", json={"from": line_model})
    assert "inline data" in problem(reply, 422)["detail"]


def test_inline_objects_take_their_label_from_the_request(api):
    rows = [{"x": x, "big": x > 5} for x in (0, 1, 10, 11)]
    name = fit(api, data=rows, label="big")
    assert api.get(f"{API}/models/{name}").json()["classes"] == [False, True]


def test_from_gives_its_label_to_inline_data_that_names_none(api):
    rows = [{"x": x, "big": x > 5, "class": "ab"[x % 2]} for x in (0, 1, 10, 11)]
    name = fit(api, data=rows, label="big")
    for data, label in [
        (rows, "big"),
        ({"rows": [list(row.values()) for row in rows], "columns": list(rows[0])}, "big"),
        ({"rows": rows, "label": "class"}, "class"),
    ]:
        reply = api.post(f"{API}/models/{unique()}/fit?wait=100", json={"from": name, "data": data})
        assert reply.json()["label"] == label

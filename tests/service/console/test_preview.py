from contextlib import ExitStack

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from analogizer_service.api import preview as limits
from analogizer_service.errors import Busy

PAIR = {"rows": [[0, 0], [2, 0]], "labels": ["a", "b"], "x": [-1, 3], "y": [-1, 1]}
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(80, 2)) * [1, 2], RANDOM.integers(0, 2, 80)
CLOUD = {"rows": X.tolist(), "labels": Y.tolist(), "x": [-2, 2], "y": [-3, 5], "resolution": 9}
GRID = [[x, y] for y in np.linspace(-3, 5, 9) for x in np.linspace(-2, 2, 9)]


def preview(api, base, **fields):
    return api.post("/api/v1/preview", json=base | fields)


def test_two_points_give_the_widest_margin(api):
    found = preview(api, PAIR, kernel="linear", loss="hard_margin", resolution=5).json()
    [machine] = found["machines"]
    assert [*machine["coef"], machine["intercept"], machine["margin"]] == pytest.approx(
        [1, 0, -1, 1], abs=1e-3
    )
    assert np.ravel(found["machine_values"][0]) == pytest.approx([-2, -1, 0, 1, 2], abs=1e-3)
    assert (found["kept"], found["n_correct"]) == ([0, 1], 2)


def test_the_svm_grid_agrees_with_scikit_learn(api):
    found = preview(api, CLOUD, C=3, gamma=0.5).json()
    peer = SVC(C=3, gamma=0.5, tol=1e-6).fit(X, Y)
    assert np.ravel(found["machine_values"]) == pytest.approx(
        peer.decision_function(GRID), abs=0.01
    )


def test_the_knn_grid_agrees_with_scikit_learn(api):
    found = preview(api, CLOUD, algorithm="knn", k=3).json()
    peer = KNeighborsClassifier(3).fit(X, Y)
    assert np.ravel(found["labels"]).tolist() == peer.predict(GRID).tolist()
    assert found["n_correct"] == (peer.predict(X) == Y).sum()
    assert found["machine_values"] is None


@pytest.mark.parametrize("rows", [[[1, 1], [1, 1]], [[0, 0], [0, 1]], [[-1e6, 1e6], [1e6, 1e-300]]])
@pytest.mark.parametrize("fields", [{}, {"algorithm": "knn", "condense": True}], ids=str)
def test_degenerate_points_are_answered(api, rows, fields):
    reply = preview(api, PAIR, rows=rows, resolution=3, **fields)
    assert reply.status_code == 200, reply.text
    found = reply.json()
    assert np.isin(found["labels"], ["a", "b"]).all()
    assert found["decision_values"] is None or np.isfinite(found["decision_values"]).all()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"rows": [[0, 0]] * 501, "labels": [0, 1] * 250}, "rows"),
        ({"rows": [[0, 0, 0], [1, 1, 1]]}, "rows"),
        ({"rows": [[0, 0], [1e7, 0]]}, "rows"),
        ({"rows": [[n, 0] for n in range(5)], "labels": list(range(5))}, "4 classes"),
        ({"labels": ["a"]}, "labels"),
        ({"labels": ["a", "a"]}, "class"),
        ({"resolution": 161}, "resolution"),
        ({"x": [1, 1]}, "low end"),
        ({"search": "auto"}, "search"),
        ({"time_limit": 100}, "time_limit"),
        ({"k": 1}, "does not apply"),
        ({"algorithm": "knn", "k": 3}, "k is 3"),
        ({"rows": [[0, 0], [0, 0]], "kernel": "linear", "loss": "hard_margin"}, "separat"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_out_of_bounds_is_refused_by_name(api, fields, named):
    reply = preview(api, PAIR, **fields)
    assert reply.status_code == 422
    assert named in reply.json()["detail"]


def test_a_large_body_is_refused(api):
    assert api.post("/api/v1/preview", content=b" " * (limits.MOST_BYTES + 1)).status_code == 413


def test_a_fit_that_cannot_finish_is_cut_off(api):
    rows = np.random.default_rng(0).uniform(-1e3, 1e3, (500, 2)).round(2).tolist()
    reply = preview(api, PAIR, rows=rows, labels=[0, 1] * 250, kernel="poly", gamma=1, C=1e6)
    assert reply.json()["code"] == "not_converged"
    assert "a preview has only 2 s" in reply.json()["detail"]


def test_a_worker_runs_only_a_few_previews_at_once():
    with ExitStack() as running:
        for _ in range(limits.AT_ONCE):
            running.enter_context(limits._place())
        with pytest.raises(Busy):
            running.enter_context(limits._place())
    with limits._place():
        pass

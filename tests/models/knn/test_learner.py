import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from analogizer.errors import InvalidInput, InvalidModelFile, InvalidTable, NotConverged, Stopped
from analogizer.knn.fitting import fit_knn, held_out_decisions
from analogizer.knn.learner import KNN
from analogizer.knn.settings import KNNSettings
from analogizer.monitor import Monitor
from tests.models.knn.reference import METRICS, remoteness, vote


def column(*values):
    return np.array(values, float)[:, None]


def fit(X, y, row_weights=None, **settings):
    y = np.asarray(y)
    return fit_knn(X, y, int(y.max()) + 1, KNNSettings(**settings), row_weights)


def tied_problem(seed, n_rows=150):
    """Few distinct values, so that distances and votes tie all the time."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, size=(n_rows + 40, 3)).astype(float)
    y, weights = rng.integers(3, size=n_rows), rng.integers(1, 4, size=n_rows).astype(float)
    return X[:n_rows], y, weights, X[n_rows:]


@pytest.mark.parametrize("batch", [1, 5, 3_000])
def test_a_large_offset_does_not_blur_distances(batch):
    learner = fit(1.7e9 + column(0, 1, 3), [0, 0, 1], k=1)
    distances, found = learner.neighbours(np.full((batch, 1), 1.7e9 + 2.9))
    assert (found == 2).all()
    assert distances == pytest.approx(0.1, abs=1e-6)


def test_equal_distances_favour_the_earlier_class_in_either_order():
    assert fit(column(-1, 1), [0, 1], k=1).decide(column(0)).tolist() == [[1, 0]]
    assert fit(column(1, -1), [1, 0], k=1).decide(column(0)).tolist() == [[1, 0]]


def test_a_tied_vote_goes_to_the_nearer_class_by_one_ulp():
    learner, above = fit(column(0, 3), [1, 0], k=2), np.nextafter(0.5, 1)
    assert learner.decide(column(1, 2, 1.5)).tolist() == [[0.5, above], [above, 0.5], [above, 0.5]]


def test_a_tied_vote_by_similarity_goes_to_the_more_similar_class():
    assert fit(column(1, 2), [0, 1], k=2, metric="dot").decide(column(1, -1)).argmax(
        1
    ).tolist() == [1, 0]


def test_an_exact_match_takes_the_whole_vote_by_distance():
    learner = fit(column(0, 0.1, 0.2), [0, 1, 1], k=3, weights="distance")
    assert learner.decide(column(0)).tolist() == [[1, 0]]


@pytest.mark.parametrize(("unit", "weight"), [(1, 1), (1e-315, 1e-300), (1e300, 5e307)])
def test_votes_are_row_weight_over_distance_at_any_magnitude(unit, weight):
    weights = np.array([1, 3, 2.0]) * weight
    learner = fit(column(1, 2, 4) * unit, [0, 1, 1], weights, k=3, weights="distance")
    assert learner.decide(column(0))[0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "dot"])
@pytest.mark.parametrize("k", [1, 2, 4, 30])
def test_votes_and_ties_match_exact_fractions(metric, k):
    X, y, weights, queries = tied_problem(k)
    decisions = fit(X, y, weights, k=k, metric=metric).decide(queries)
    for decision, distances in zip(decisions, remoteness(metric, None, X, queries), strict=True):
        shares, label = vote(distances, y, weights, k, 3)
        assert decision == pytest.approx(shares, rel=1e-15)
        assert np.flatnonzero(decision == decision.max()).tolist() == [label]


@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_neither_row_order_nor_batch_changes_a_bit(metric, p):
    X, y, weights, queries = tied_problem(5, n_rows=3_000)
    X, weights, order = X * 0.1, weights * 0.1, np.random.default_rng(0).permutation(len(X))
    voting = "uniform" if metric in ("cosine", "dot") else "distance"
    settings = {"k": 60, "metric": metric, "p": p, "weights": voting}
    # The large batch gets the best index; single rows get none at first, and then a plain scan.
    expected = fit(X, y, weights, **settings).decide(np.tile(queries, (50, 1)))[: len(queries)]
    shuffled = fit(X[order], y[order], weights[order], **settings)
    np.testing.assert_array_equal(np.vstack([shuffled.decide(q[None]) for q in queries]), expected)


@pytest.mark.parametrize("condense", [False, True])
def test_precomputed_matrices_answer_as_their_metrics_do(condense):
    X, y, weights, queries = tied_problem(6)
    queries = X if condense else queries
    for metric, precomputed, matrix in (
        ("manhattan", "precomputed", lambda rows: cdist(rows, X, "cityblock")),
        ("dot", "precomputed_similarity", lambda rows: rows @ X.T),
    ):
        direct = fit(X, y, weights, k=4, metric=metric, condense=condense)
        given = fit(matrix(X), y, weights, k=4, metric=precomputed, condense=condense)
        np.testing.assert_array_equal(given.decide(matrix(queries)), direct.decide(queries))
        values, found = given.neighbours(matrix(queries))
        assert (values == np.take_along_axis(matrix(queries), given.kept[found], axis=1)).all()


@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_condensing_keeps_every_training_answer_whatever_the_order(metric, p):
    X, y, weights, _ = tied_problem(7)
    order = np.random.default_rng(0).permutation(len(X))
    condensed = fit(X, y, weights, metric=metric, p=p, condense=True)
    shuffled = fit(X[order], y[order], weights[order], metric=metric, p=p, condense=True)
    np.testing.assert_array_equal(condensed.decide(X), fit(X, y, k=1, metric=metric, p=p).decide(X))
    assert sorted(condensed.rows.tolist()) == sorted(shuffled.rows.tolist())


def test_condensing_one_row_of_each_class_keeps_them_all():
    X, y = np.array([[0.0], [1.0], [2.0]]), np.array([2, 0, 1])
    learner = fit_knn(X, y, 3, KNNSettings(condense=True), monitor=Monitor(20))
    assert learner.decide(X).argmax(axis=1).tolist() == [2, 0, 1]


def test_condensing_drops_the_rows_inside_their_class():
    X = np.random.default_rng(8).normal(size=(5_000, 2))
    y = (np.linalg.norm(X, axis=1) > 1).astype(int)
    learner = fit(X, y, k=7, condense=True)
    assert learner.settings.k == 1
    assert len(learner.kept) < 300
    assert (learner.decide(X).argmax(axis=1) == y).all()


def test_held_out_decisions_equal_separate_fits_and_hold_errors_in_place():
    X, y, weights, queries = tied_problem(9)
    candidates = [
        KNNSettings(k, voting, metric)
        for k in (8, 1, 3)
        for voting in ("uniform", "distance")
        for metric in ("euclidean", "hamming")
    ] + [KNNSettings(condense=True)]
    progress = []
    too_many, *decisions = held_out_decisions(
        X, y, 3, [KNNSettings(151), *candidates], queries, weights, Monitor(None, progress.append)
    )
    assert isinstance(too_many, InvalidInput)
    assert progress[-1] == pytest.approx(1)
    for settings, decision in zip(candidates, decisions, strict=True):
        np.testing.assert_array_equal(decision, fit_knn(X, y, 3, settings, weights).decide(queries))


def test_an_overrun_fails_its_candidate_but_a_stop_ends_the_search():
    X, y, _, queries = tied_problem(10)
    [late] = held_out_decisions(X, y, 3, [KNNSettings()], queries, seconds_each=-1)
    assert isinstance(late, NotConverged)
    with pytest.raises(Stopped):
        fit_knn(X, y, 3, KNNSettings(condense=True), monitor=Monitor(should_stop=lambda: True))


def test_too_few_rows_are_refused_with_both_numbers():
    with pytest.raises(InvalidInput, match="k is 5, but there are only 3 rows"):
        fit(column(0, 1, 2), [0, 1, 1], k=5)


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"k": 0}, "k"),
        ({"k": 2.5}, "k"),
        ({"metric": "jaccard"}, "metric"),
        ({"metric": "minkowski", "p": 0.5}, "p"),
        ({"metric": "minkowski", "p": float("nan")}, "p"),
        ({"metric": "cosine", "weights": "distance"}, "weights"),
    ],
)
def test_bad_settings_name_their_field(settings, field):
    with pytest.raises(InvalidInput) as refusal:
        KNNSettings(**settings)
    assert refusal.value.errors[0]["loc"] == [field]


def test_rows_that_cannot_be_searched_are_refused():
    with pytest.raises(InvalidTable, match="square"):
        fit(np.ones((3, 2)), [0, 1, 1], k=1, metric="precomputed")
    learner = fit(np.ones((2, 2)), [0, 1], k=1, metric="precomputed")
    with pytest.raises(InvalidTable, match="row 0, column 1"):
        learner.decide(np.array([[1.0, -1.0]]))
    with pytest.raises(InvalidTable, match="needs 2 values"):
        learner.decide(np.ones((1, 3)))


def test_an_empty_batch_has_an_empty_answer():
    assert fit(column(0, 1), [0, 1], k=1).decide(np.empty((0, 1))).shape == (0, 2)


@pytest.mark.parametrize("width", [2, 40])
def test_a_second_load_uses_the_shared_arrays_of_the_first(width, tmp_path):
    rng = np.random.default_rng(11)
    X, y, built = rng.normal(size=(6_000, width)), rng.integers(3, size=6_000), []

    def share(name, build):
        if not (tmp_path / name).exists():
            built.append(name)
            (tmp_path / name).mkdir()
            for key, array in build().items():
                np.save(tmp_path / name / key, array)
        return {file.stem: np.load(file, mmap_mode="r") for file in (tmp_path / name).iterdir()}

    learner = fit(X, y, rng.uniform(1, 2, len(X)))
    for _ in range(2):
        loaded = KNN.from_state(*learner.state(), X, share)
        np.testing.assert_array_equal(loaded.decide(X[:50]), learner.decide(X[:50]))
    assert built == ["knn-ranks", "knn-index"]


@pytest.mark.parametrize(
    "change",
    [
        {"labels": np.array([0, 1, 2])},
        {"labels": np.array([0, -1, 1])},
        {"labels": np.array([0, 1])},
        {"labels": np.array([0.0, 1, 1])},
        {"kept": np.array([0, 1, 3])},
        {"kept": np.array([1, 0, 2])},
        {"weights": np.array([1, 0, 1.0])},
        {"weights": np.array([1, np.nan, 1])},
        {"settings": {"k": 4}},
        {"settings": {"leaf_size": 4}},
        {"settings": None},
        {"n_classes": "2"},
    ],
)
def test_an_inconsistent_state_is_refused(change):
    meta, arrays = fit(np.eye(3), [0, 1, 1], k=1, metric="precomputed").state()
    (meta if change.keys() <= meta.keys() else arrays).update(change)
    with pytest.raises(InvalidModelFile, match="inconsistent"):
        KNN.from_state(meta, arrays, np.eye(3))


NOTHING_LEFT_TO_COMPILE = """
import pickle, sys
import numpy as np
from analogizer.knn import cells, duplicates, grid, nearest, scan, space, tree, voting
from analogizer.knn.fitting import fit_knn
from analogizer.knn.settings import METRICS, KNNSettings
from analogizer.knn.warmup import warm_up

def signatures():
    modules = cells, duplicates, grid, nearest, scan, space, tree, voting
    loops = [value for module in modules for value in vars(module).values()]
    return [len(loop.signatures) for loop in loops if hasattr(loop, "signatures")]

warm_up()
before, rng = signatures(), np.random.default_rng(0)
for metric in METRICS:
    X = rng.random((50, 50) if "precomputed" in metric else (2500, 14))
    for condense in (False, True):
        settings = KNNSettings(metric=metric, p=3, condense=condense)
        learner = fit_knn(X, (X[:, 0] > 0.9).astype(int), 2, settings, X[:, 1] + 1)
        learner.decide(np.asfortranarray(X[:30]))
        learner.prepare()
        learner.decide(X[:9])
        X.setflags(write=False)
        pickle.loads(pickle.dumps(learner)).neighbours(X[:1])
assert signatures() == before, (before, signatures())
assert "sklearn" not in sys.modules
"""


def test_after_warming_up_nothing_compiles_or_imports_scikit_learn():
    subprocess.run([sys.executable, "-c", NOTHING_LEFT_TO_COMPILE], check=True)

import numpy as np
import pytest

from analogizer.distances import EUCLIDEAN, HAMMING, HUGE, simplest
from analogizer.knn.duplicates import WithCopies
from analogizer.knn.grid import Grid, principal_axes
from analogizer.knn.nearest import measure_all
from analogizer.knn.planning import Plan, build_index, open_index
from analogizer.knn.space import Space
from analogizer.parts import frozen
from tests.models.knn.reference import KINDS, METRICS, awkward, remoteness


def indexes(metric, p, rows, ranks):
    """Every method that can serve the metric, whether or not it would be chosen."""
    space = Space.of(*simplest(metric, p), rows)
    points = space.place(rows, are_queries=False)
    grid = Grid.around(points[: 1 + len(points) // 2], space.norm)
    plans = [Plan(grid)]
    if space.norm != HAMMING:
        plans += [Plan(grid, np.float32), Plan(grid, np.float64)]
    if space.norm == EUCLIDEAN:
        axes = principal_axes(grid.coordinates(points), min(grid.width, 40))
        plans += [Plan(grid.along(axes[:4]), tree) for tree in (None, np.float32)]
        plans += [Plan(grid.along(axes), np.float32)] * (grid.width <= 40)
    for plan in plans:
        yield open_index(space, rows, ranks, plan.build(space, rows))
    copies = WithCopies.build(rows, ranks)
    yield open_index(space, rows, ranks, copies | plans[0].build(space, frozen(copies["rows"])))


def search(index, queries, k):
    keys, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    index.search(frozen(queries), keys, found)
    return keys, found


def by_position(keys, found):
    return np.take_along_axis(keys, np.argsort(found), axis=1)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="needs extended precision")
@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_distances_match_extended_precision_at_every_magnitude(metric, p):
    rng = np.random.default_rng(0)
    for kind in KINDS:
        rows, queries = awkward(kind, rng, 20, rng.choice([1, 3, 16, 37]))
        index = next(indexes(metric, p, frozen(rows), frozen(np.arange(20))))
        exact = remoteness(metric, p, rows, queries)
        # A sum with mixed signs is only as precise as its terms are small.
        size = np.abs(remoteness(metric, p, abs(rows), abs(queries)) if metric == "dot" else exact)
        allowed = 1e-13 * (1 if metric == "cosine" else size) + 1e-322
        error = np.abs(by_position(*search(index, queries, 20)) - exact.clip(-HUGE, HUGE))
        assert (error <= allowed).all(), kind


@pytest.mark.parametrize(("metric", "p"), METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_method_finds_what_measuring_every_row_finds(metric, p, kind):
    rng = np.random.default_rng(list(f"{metric}{p}{kind}".encode()))
    for n_rows, width in ((rng.integers(1, 40), 2), (700, rng.integers(1, 6)), (300, 33)):
        rows, queries = awkward(kind, rng, n_rows, width)
        ranks = rng.permutation(n_rows)
        methods = list(indexes(metric, p, frozen(rows), frozen(ranks)))
        keys, found = np.empty((len(queries), n_rows)), np.empty((len(queries), n_rows), np.int64)
        measure_all(*simplest(metric, p), frozen(rows), frozen(ranks), frozen(queries), keys, found)
        measured = by_position(keys, found)
        order = np.lexsort((np.broadcast_to(ranks, measured.shape), measured))
        for index in methods:
            for k in {1, min(5, n_rows), rng.integers(1, n_rows + 1)}:
                keys, found = search(index, queries, k)
                np.testing.assert_array_equal(found, order[:, :k])
                np.testing.assert_array_equal(keys, np.take_along_axis(measured, found, axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "hamming", "dot"])
def test_methods_agree_with_brute_force_over_many_chunks_and_levels(metric):
    rng = np.random.default_rng(1)
    rows, queries = np.split(rng.integers(-20, 20, size=(20_009, 4)).astype(float), [20_000])
    rows = rows[np.argsort(rows[:, 0])]
    expected = np.argsort(remoteness(metric, None, rows, queries), kind="stable")[:, :9]
    for index in indexes(metric, None, frozen(rows), frozen(np.arange(len(rows)))):
        np.testing.assert_array_equal(search(index, queries, 9)[1], expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_opposite_corners_of_a_very_wide_grid_do_not_overflow(metric):
    signs = np.random.default_rng(2).choice([-1.0, 1.0], 100_000)
    rows = np.outer([0, 1, -1, 2, 1e3, -1e3, 900], signs)
    scan = next(indexes(metric, None, frozen(rows), frozen(np.arange(7))))
    assert search(scan, rows[4:6], 2)[1].tolist() == [[4, 6], [5, 2]]


@pytest.mark.parametrize(
    ("real_width", "width", "method"), [(2, 2, "leaves"), (30, 200, "axes"), (60, 60, "panels")]
)
def test_the_method_follows_the_data(real_width, width, method):
    rng = np.random.default_rng(3)
    mixing = np.linalg.qr(rng.normal(size=(width, real_width)))[0].T
    rows = frozen(rng.normal(size=(10_000, real_width)) @ mixing)
    arrays = build_index(Space.of(EUCLIDEAN, 2.0, rows), rows, np.arange(len(rows)), 5, np.inf)
    assert next(name for name in ("leaves", "axes", "panels") if name in arrays) == method


def test_detail_too_fine_for_float32_gets_a_float64_tree():
    rows = frozen(awkward("far clusters", np.random.default_rng(3), 20_000, 2)[0])
    arrays = build_index(Space.of(EUCLIDEAN, 2.0, rows), rows, np.arange(len(rows)), 5, np.inf)
    assert arrays["leaves"].dtype == np.float64


def test_copies_of_a_row_are_indexed_once():
    rows = frozen(np.random.default_rng(4).integers(2, size=(50_000, 3)).astype(float))
    arrays = build_index(Space.of(EUCLIDEAN, 2.0, rows), rows, np.arange(len(rows)), 5, np.inf)
    assert len(arrays["rows"]) == 8


@pytest.mark.parametrize("kind", ["plain", "offset", "huge", "tiny", "outliers"])
def test_the_grid_rules_out_nearly_every_row(kind):
    rows, queries = awkward(kind, np.random.default_rng(4), 5_000, 30, n_queries=20)
    scan = next(indexes("euclidean", None, frozen(rows), frozen(np.arange(len(rows)))))
    ordinary = frozen(queries[3:])
    _, n_measured = scan.search(ordinary, np.empty((17, 5)), np.empty((17, 5), np.int64))
    assert n_measured < 17 * 25

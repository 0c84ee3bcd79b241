"""Progress, stopping, repeatability, searches and warming up."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.svm import SVC

from analogizer.errors import InvalidInput, NotConverged, NotSeparable, Stopped
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.svm.fitting import fit_svm, held_out_decisions
from analogizer.svm.settings import SVMSettings
from tests.models.svm.reference import clusters, kernel_matrix


@pytest.mark.parametrize("n_classes", [2, 5])
def test_progress_rises_in_steps_to_one(n_classes):
    seen = []
    X, y = clusters(4000, 6, n_classes, noise=0.2)
    fit_svm(X, y, n_classes, SVMSettings(gamma=0.2), monitor=Monitor(on_progress=seen.append))
    assert seen == sorted(seen)
    assert len(seen) > 3
    assert seen[-1] == pytest.approx(1)


def test_a_fit_stops_partway_when_asked():
    seen = []
    monitor = Monitor(on_progress=seen.append, should_stop=lambda: bool(seen))
    with pytest.raises(Stopped):
        fit_svm(*clusters(4000, 6), 2, SVMSettings(gamma=0.2), monitor=monitor)
    assert seen[-1] < 0.9


def test_a_fit_past_its_time_limit_does_not_converge():
    with pytest.raises(NotConverged, match=r"time limit of 0\.01 s"):
        fit_svm(*clusters(20_000, 6, noise=0.5), 2, SVMSettings(C=1e4), monitor=Monitor(0.01))


@pytest.mark.parametrize(("n_rows", "n_features", "n_classes"), [(5000, 8, 2), (1500, 120, 4)])
def test_the_same_fit_gives_the_same_bits(n_rows, n_features, n_classes):
    X, y = clusters(n_rows, n_features, n_classes)
    settings = SVMSettings(gamma=1 / n_features)
    first, second = (fit_svm(X, y, n_classes, settings).state()[1] for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_memory_follows_the_cache_limit():
    X, y = clusters(6000, 8, noise=0.3)
    fit_svm(X[:200], y[:200], 2, SVMSettings())
    tracemalloc.start()
    try:
        fit_svm(X, y, 2, SVMSettings(gamma=0.1), limits=Limits(kernel_cache_bytes=4 << 20))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 12 << 20


@pytest.mark.parametrize(("n_features", "n_classes"), [(5, 2), (5, 4), (160, 3)])
def test_a_search_gives_what_separate_fits_give(n_features, n_classes):
    X, y = clusters(850, n_features, n_classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 750)
    candidates = [
        SVMSettings(C=C, gamma=gamma / n_features, tol=1e-5, **others)
        for C in (100, 0.1, 3)
        for gamma in (0.1, 1)
        for others in ({}, {"loss": "squared_hinge", "multiclass": "ovr"}, {"kernel": "poly"})
    ]
    outcomes = held_out_decisions(X[:750], y[:750], n_classes, candidates, X[750:], weights)
    for settings, decisions in zip(candidates, outcomes, strict=True):
        alone = fit_svm(X[:750], y[:750], n_classes, settings, weights).decide(X[750:])
        assert np.isclose(decisions, alone, rtol=3e-3, atol=3e-3).mean() > 0.98


@pytest.mark.parametrize("n_features", [40, 100])
def test_a_search_answers_alike_with_and_without_room_for_shared_blocks(n_features):
    X, y = clusters(400, n_features, 5, noise=0.2)
    candidates = [
        SVMSettings(kernel, C=C, gamma=gamma / n_features, tol=1e-6)
        for gamma in (0.1, 1)
        for kernel in ("rbf", "laplacian", "poly", "cosine")
        for C in (0.1, 3)
    ]
    fold = X[:300], y[:300], 5, candidates, X[300:]
    cramped = Limits(kernel_cache_bytes=1 << 16)
    expected = np.array(held_out_decisions(*fold, limits=cramped))
    assert np.array(held_out_decisions(*fold)) == pytest.approx(expected, abs=1e-3)


def test_a_candidate_that_fails_leaves_its_error_and_the_others_stand():
    X, y = clusters(200, 3, noise=0.3)
    candidates = [
        SVMSettings("sigmoid", loss="squared_hinge"),
        SVMSettings("linear", loss="hard_margin"),
        SVMSettings("linear", C=1e20),
        SVMSettings("linear"),
    ]
    outcomes = held_out_decisions(X, y, 2, candidates, X)
    assert [type(each) for each in outcomes] == [
        InvalidInput,
        NotSeparable,
        NotConverged,
        np.ndarray,
    ]


def test_a_candidate_may_overrun_but_the_end_of_the_search_is_raised():
    X, y = clusters(800, 3)
    (outcome,) = held_out_decisions(X, y, 2, [SVMSettings()], X, seconds_each=1e-9)
    assert isinstance(outcome, NotConverged)
    with pytest.raises(NotConverged):
        held_out_decisions(X, y, 2, [SVMSettings()], X, monitor=Monitor(1e-9))
    with pytest.raises(Stopped):
        held_out_decisions(X, y, 2, [SVMSettings()], X, monitor=Monitor(should_stop=lambda: True))


WORK_AFTER_WARMING_UP = """
import sys
from numba.core.dispatcher import Dispatcher
from analogizer.svm.warmup import warm_up

def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("analogizer")]
    values = [each for module in modules for each in vars(module).values()]
    loops = [each for each in values if isinstance(each, Dispatcher)]
    return {(loop.__name__, str(each)) for loop in loops for each in loop.signatures}

warm_up(fitting=False)
assert "sklearn" not in sys.modules
warm_up(fitting=True)
before = signatures()

from tests.models.svm.reference import clusters, kernel_matrix, fit
for shape in ((30, 3, 3), (3300, 4, 2), (400, 160, 3)):
    X, y = clusters(*shape)
    X.setflags(write=shape[2] == 2)
    for kernel in ("rbf", "poly", "linear", "laplacian", "cosine", "precomputed"):
        rows = X @ X.T if kernel == "precomputed" else X
        for C in (1, 300):
            svm = fit(rows, y, kernel=kernel, C=C, gamma=0.3 / shape[1])
            for queries in (rows[:1], rows[:9], rows[::2]):
                svm.decide(queries), svm.contributions(queries[:2], 0)
assert signatures() == before, signatures() - before
"""


def test_nothing_is_compiled_after_warming_up(pytestconfig):
    command = [sys.executable, "-W", "error", "-c", WORK_AFTER_WARMING_UP]
    result = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("kernel", "n_classes"), [("rbf", 2), ("poly", 3), ("cosine", 2)])
def test_wide_rows_that_share_their_products_match_scikit_learn(kernel, n_classes):
    X, y = clusters(1000 * n_classes - 900, 90, n_classes, noise=0.1)
    grid = [SVMSettings(kernel, C=C, gamma=gamma / 90) for gamma in (0.2, 1, 4) for C in (0.5, 5)]
    outcomes = held_out_decisions(X[80:], y[80:], n_classes, grid, X[:80])
    for settings, decisions in list(zip(grid, outcomes, strict=True))[1::2]:
        K = kernel_matrix(settings, X, X[80:])
        expected = (
            SVC(C=settings.C, kernel="precomputed").fit(K[80:], y[80:]).decision_function(K[:80])
        )
        ours = decisions[:, 1] if n_classes == 2 else decisions
        assert np.isclose(ours, expected, atol=0.01).mean() > 0.97

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_circles
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from analogizer.errors import InvalidInput, NotSeparable, OverLimit
from analogizer.svm.requirements import check
from analogizer.svm.settings import SVMSettings
from tests.models.svm.reference import clusters, coefficient_table, fit, kernel_matrix, kkt_gaps

XOR = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])


def primal(features, signs, cost_of_slack, slack=True):
    """Minimise ½‖w‖² + cost_of_slack(ξ) over (w, b, ξ) by SLSQP. Returns w, b and the minimum."""
    n, d = features.shape
    sided = np.column_stack([signs[:, None] * features, signs, np.eye(n) * slack])
    result = minimize(
        lambda v: v[:d] @ v[:d] / 2 + cost_of_slack(v[d + 1 :]),
        np.zeros(d + 1 + n),
        method="SLSQP",
        bounds=[(None, None)] * (d + 1) + [(0, None)] * n,
        constraints={"type": "ineq", "fun": lambda v: sided @ v - 1, "jac": lambda v: sided},
        options={"ftol": 1e-11, "maxiter": 500},
    )
    return result.x[:d], result.x[d], result.fun


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loss", "power"), [("hinge", 1), ("squared_hinge", 2)])
def test_weighted_soft_margins_match_the_primal_program(seed, loss, power):
    X, y = clusters(25, 3, noise=0.2, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(y))
    (machine,) = fit(X, y, weights, kernel="linear", C=2, loss=loss).machines
    w, b, least = primal(X, 2.0 * y - 1, lambda slack: 2 * weights @ slack**power)
    assert [*machine.coef, machine.intercept] == pytest.approx([*w, b], abs=1e-3)
    assert machine.objective == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_hard_margin_matches_the_primal_program(seed):
    X = np.random.default_rng(seed).normal(size=(30, 3))
    y = (X @ [1, -2, 0.5] > 0.3).astype(np.int64)
    (machine,) = fit(X, y, kernel="linear", loss="hard_margin").machines
    w, b, _ = primal(X, 2.0 * y - 1, lambda slack: 0, slack=False)
    assert [*machine.coef, machine.intercept] == pytest.approx([*w, b], rel=1e-4, abs=1e-4)
    assert machine.margin == pytest.approx(1 / np.linalg.norm(w), rel=1e-4)


def test_a_kernel_gives_rings_a_hard_margin():
    X, y = make_circles(600, noise=0.04, factor=0.7, random_state=0)
    svm = fit(X, y, loss="hard_margin")
    assert kkt_gaps(svm, X, y)[0] <= 1e-3
    assert (svm.decide(X)[np.arange(600), y] >= 1 - 1e-3).all()


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (XOR, {"kernel": "linear"}),
        (XOR, {"kernel": "poly", "degree": 1}),
        (([1, 1, 2], [0, 1, 1]), {}),
        (([0, 0], [0, 1]), {"kernel": "linear"}),
        (clusters(5000, 10), {"kernel": "linear"}),
        (clusters(5000, 2, noise=0.2), {"gamma": 0.5}),
        (clusters(300, 3), {"kernel": "cosine"}),
    ],
)
def test_classes_that_overlap_are_not_separable(data, settings):
    with pytest.raises(NotSeparable, match=r"soft margin.*kernel"):
        fit(*data, loss="hard_margin", **settings)


def test_the_linear_program_accepts_a_margin_below_the_floor():
    svm = fit([-1, 0, 4e-6, 1], [0, 0, 1, 1], kernel="linear", loss="hard_margin")
    assert svm.machines[0].margin == pytest.approx(2e-6)


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid", "linear", "cosine"])
def test_kernel_features_minimise_mean_hinge_plus_ridge(kernel):
    X, y = clusters(20, 3, noise=0.2)
    svm = fit(X + 1, y, kernel=kernel, gamma=0.7, C=3, formulation="kernel_features")
    K = kernel_matrix(svm.settings, X + 1, X + 1).astype(float)
    # ½‖θ‖² + CΣξ is Cm times the mean hinge loss + λ‖θ‖², where λ = 1/(2Cm).
    theta, intercept, least = primal(K, 2.0 * y - 1, lambda slack: 3 * slack.sum())
    assert coefficient_table(svm, 20)[:, 0] == pytest.approx(theta, abs=1e-3)
    assert svm.decide(X + 1)[:, 1] == pytest.approx(K @ theta + intercept, abs=1e-2)
    assert svm.machines[0].objective == pytest.approx(least, rel=1e-6)


def test_kernel_features_take_any_matrix_and_many_classes():
    X, y = clusters(150, 5, 3)
    K = np.tanh(X @ X[::-1].T)
    svm = fit(K, y, kernel="precomputed", formulation="kernel_features", tol=1e-6)
    peer = SVC(kernel="linear", tol=1e-6, decision_function_shape="ovo").fit(K, y)
    assert svm.machine_values(K) == pytest.approx(-peer.decision_function(K), abs=1e-3)


def test_kernel_features_state_their_row_limit():
    with pytest.raises(OverLimit, match="at most 10,000 rows, not 10,001"):
        check(SVMSettings(formulation="kernel_features"), 10_001)


@pytest.mark.parametrize("n_rows", [90, 3200])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_a_precomputed_matrix_gives_its_kernels_model(n_rows, loss):
    X, y = clusters(n_rows, 5, noise=0)
    direct = fit(X, y, gamma=0.3, tol=1e-5, loss=loss)
    K = kernel_matrix(direct.settings, X, X)
    given = fit(K, y, kernel="precomputed", tol=1e-5, loss=loss)
    assert given.decide(K[:50]) == pytest.approx(direct.decide(X[:50]), abs=1e-3)


@pytest.mark.parametrize("loss", ["squared_hinge", "hard_margin"])
@pytest.mark.parametrize(
    "kernel", [{"kernel": "sigmoid"}, {"kernel": "poly", "coef0": -1}, {"kernel": "precomputed"}]
)
def test_unbounded_losses_refuse_an_indefinite_kernel(loss, kernel):
    with pytest.raises(InvalidInput, match=r"positive semi-definite.*kernel_features"):
        fit([[0, 1], [1, 0]], [0, 1], loss=loss, **kernel)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [([[1, 0, 0], [0, 1, 0]], "square"), ([[1, 0.5], [0.2, 1]], r"\[0\]\[1\] is 0.5")],
)
def test_a_precomputed_matrix_must_be_square_and_symmetric(matrix, message):
    with pytest.raises(InvalidInput, match=message):
        fit(matrix, [0, 1], kernel="precomputed")


@pytest.mark.parametrize(("i", "j"), [(0, 299), (127, 128), (200, 131), (298, 299)])
def test_one_asymmetric_entry_is_found_anywhere_in_a_large_matrix(i, j):
    matrix = np.eye(300)
    matrix[i, j] = 0.25
    with pytest.raises(InvalidInput, match=rf"\[{min(i, j)}\]\[{max(i, j)}\] is"):
        fit(matrix, np.arange(300) % 2, kernel="precomputed")


def test_one_vs_rest_matches_scikit_learn():
    X, y = clusters(300, 6, 4)
    svm = fit(X, y, gamma=0.2, tol=1e-5, multiclass="ovr")
    peer = OneVsRestClassifier(SVC(gamma=0.2, tol=1e-5)).fit(X, y)
    assert [each.negative for each in svm.machines] == [None] * 4
    assert svm.decide(X) == pytest.approx(peer.decision_function(X), abs=1e-3)


@pytest.mark.parametrize("settings", [{"kernel": "linear"}, {"kernel": "poly", "degree": 9}, {}])
def test_values_that_overflow_are_refused_by_name(settings):
    with pytest.raises(InvalidInput, match="too large"):
        fit([1e200, -1e200, 3], [0, 1, 0], **settings)

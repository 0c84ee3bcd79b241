import numpy as np
import pytest
from sklearn.datasets import load_svmlight_files
from sklearn.preprocessing import MinMaxScaler

from analogizer.errors import NotConverged
from analogizer.monitor import Monitor
from analogizer.svm.fitting import fit_svm
from analogizer.svm.settings import SVMSettings
from tests.models.svm.reference import coefficient_table, fit, kkt_gaps, rebuilt_values


def test_two_points_give_the_textbook_machine():
    svm = fit([0, 2], [0, 1], kernel="linear", C=10)
    (machine,) = svm.machines
    assert (machine.positive, machine.negative) == (1, 0)
    assert [*machine.coef, machine.intercept] == pytest.approx([1, -1])
    assert [machine.objective, machine.margin] == pytest.approx([0.5, 1])
    assert [svm.coefficients(0), svm.coefficients(1)] == [
        [(0, -0.5, 0, False)],
        [(0, 0.5, 0, False)],
    ]


def test_squared_slack_softens_two_points():
    svm = fit([0, 2], [0, 1], kernel="linear", loss="squared_hinge")
    (machine,) = svm.machines
    assert [*machine.coef, machine.intercept, machine.objective] == pytest.approx([0.8, -0.8, 0.4])
    assert machine.margin == pytest.approx(1.25)
    assert svm.coefficients(1) == [(0, pytest.approx(0.4), pytest.approx(0.2), False)]


def test_a_row_at_its_bound_reports_its_slack():
    svm = fit([0, 2], [0, 1], kernel="linear", C=0.25)
    assert svm.coefficients(0) == [(0, -0.25, pytest.approx(0.5), True)]


def test_three_points_give_three_machines_that_the_listing_rebuilds():
    X = np.array([[0.0], [2.0], [4.0]])
    svm = fit(X, [0, 1, 2], kernel="linear", C=10)
    assert [(each.positive, each.negative) for each in svm.machines] == [(1, 0), (2, 0), (2, 1)]
    assert coefficient_table(svm, 3).max(axis=0) == pytest.approx([0.5, 0.125, 0.5])
    assert svm.machine_values(X) == pytest.approx(rebuilt_values(svm, X, X).astype(float))


def test_a_value_of_zero_goes_to_the_second_class():
    decisions = fit([0, 2], [0, 1], kernel="linear").decide(np.array([[1.0]]))
    assert decisions.tolist() == [[-5e-324, 5e-324]]


def test_identical_rows_have_no_margin():
    (machine,) = fit([3, 3, 3, 3], [0, 1, 0, 1]).machines
    assert machine.margin is None
    assert machine.objective == pytest.approx(4)


def test_a_problem_beyond_float64_is_right_or_refused():
    X, settings = 1e4 * np.arange(1.0, 5)[:, None], SVMSettings("linear", C=1e6)
    try:
        svm = fit_svm(X, np.array([0, 1, 0, 1]), 2, settings, monitor=Monitor(2))
    except NotConverged as error:
        assert "Scale the features" in error.detail
    else:
        assert svm.decide(X)[:, 1] == pytest.approx([-1, -1 / 3, 1 / 3, 1], abs=1e-2)


def test_a_problem_on_which_smo_would_take_millions_of_steps_is_solved():
    X = 100 * np.arange(1.0, 5)[:, None]
    svm = fit(X, [0, 1, 0, 1], kernel="linear", C=1e5)
    assert svm.decide(X)[:, 1] == pytest.approx([-1, -1 / 3, 1 / 3, 1], abs=1e-3)
    assert svm.fitted.steps[0] < 10_000


def test_a_nearly_flat_kernel_reaches_its_tolerance():
    X, y = np.arange(20.0)[:, None], np.arange(20) // 5 % 2
    assert kkt_gaps(fit(X, y, gamma=1e-3, C=1e5), X, y)[0] <= 1e-3


def read(folder, *names):
    parts = load_svmlight_files([folder / name for name in names])
    return [
        (X.toarray(), (y > 0).astype(np.int64))
        for X, y in zip(parts[::2], parts[1::2], strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "scaled", "C", "gamma", "n_right", "objective"),
    [
        ("svmguide1", False, 1, 0.25, 2677, 1061.529),
        ("svmguide1", True, 1, 0.25, 3846, 507.307),
        ("svmguide1", True, 2, 2, 3875, None),
        ("svmguide3", True, 128, 0.125, 36, None),
    ],
)
def test_the_libsvm_guide_is_reproduced(public_data, name, scaled, C, gamma, n_right, objective):
    (X, y), (X_test, y_test) = read(public_data, name, name + ".t")
    if scaled:
        scaler = MinMaxScaler((-1, 1)).fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    svm = fit(X, y, C=C, gamma=gamma)
    # One test row of scaled svmguide1 is nearer the boundary than `tol`, and may fall either way.
    margins = svm.decide(X_test)[np.arange(len(y_test)), y_test]
    assert (margins > 1e-3).sum() <= n_right <= (margins > -1e-3).sum()
    assert objective is None or svm.machines[0].objective == pytest.approx(objective, abs=2e-3)


def test_the_libsvm_faq_is_reproduced(public_data):
    ((X, y),) = read(public_data, "heart_scale")
    svm = fit(X, y, gamma=1 / 13)
    (machine,) = svm.machines
    assert [machine.objective, machine.intercept] == pytest.approx([100.877, -0.4246], abs=1e-3)
    assert (len(svm.kept), (svm.decide(X).argmax(axis=1) == y).sum()) == (132, 234)

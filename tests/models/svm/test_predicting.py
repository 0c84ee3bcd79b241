import numpy as np
import pytest

from analogizer.errors import InvalidModelFile, InvalidTable
from analogizer.linear import linear_values
from analogizer.svm.expansion import Expansion
from analogizer.svm.learner import SVM
from tests.models.svm.reference import clusters, fit, rebuilt_values

KERNELS = ["rbf", "laplacian", "poly", "sigmoid", "linear", "cosine"]


@pytest.mark.parametrize("n_features", [4, 100])
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_batch_size_gives_the_values_that_the_listing_rebuilds(kernel, n_features):
    X, y = clusters(900, n_features, 3)
    svm = fit(X[:600], y[:600], kernel=kernel, gamma=1 / n_features, coef0=0.5)
    expected = rebuilt_values(svm, X[:600], X).astype(float)
    for count in (0, 1, 9, 70, 900):
        assert svm.machine_values(X[:count]) == pytest.approx(expected[:count], rel=1e-3, abs=1e-3)
    assert svm.machine_values(X, exact=True) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("n_classes", "multiclass"), [(2, "ovo"), (4, "ovo"), (4, "ovr")])
@pytest.mark.parametrize(("kernel", "n_features"), [("rbf", 5), ("rbf", 90), ("linear", 5)])
def test_rows_on_a_boundary_get_one_label_in_any_batch(kernel, n_features, n_classes, multiclass):
    X, y = clusters(500, n_features, n_classes, noise=0.3)
    svm = fit(X, y, kernel=kernel, gamma=1 / n_features, multiclass=multiclass)

    def exact_labels(rows):
        return svm.decide_from(svm.machine_values(rows, exact=True)).argmax(axis=1)

    near, far = X[:150].copy(), X[150:300].copy()
    for _ in range(45):
        middle = (near + far) / 2
        same = exact_labels(middle) == exact_labels(near)
        near[same], far[~same] = middle[same], middle[~same]
    queries = np.vstack([near, far])
    labels = exact_labels(queries)
    assert (labels[:150] != labels[150:]).sum() > 30
    for size in (1, 10, 300):
        batches = [svm.decide(queries[at : at + size]) for at in range(0, 300, size)]
        assert (np.vstack(batches).argmax(axis=1) == labels).all()


@pytest.mark.parametrize(("n_classes", "multiclass"), [(2, "ovo"), (7, "ovo"), (4, "ovr")])
@pytest.mark.parametrize("n_features", [3, 37])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear", "precomputed"])
def test_a_single_row_gets_the_bits_of_an_exact_batch(kernel, n_features, n_classes, multiclass):
    X, y = clusters(140, n_features, n_classes, noise=0.3)
    X = X @ X.T if kernel == "precomputed" else X
    svm = fit(X, y, kernel=kernel, gamma=1 / n_features, multiclass=multiclass)
    for i, expected in enumerate(svm.decide_from(svm.machine_values(X, exact=True))):
        decisions, codes = svm.direct.answer(X[i : i + 1])
        assert (decisions == expected).all()
        assert codes == expected.argmax()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_direct_call_leaves_alone_all_but_plain_finite_rows(kernel):
    X, y = clusters(100, 4)
    direct, rows = fit(X, y, kernel=kernel).direct, X[:2]
    assert direct.answer(rows)
    for other in (
        *(rows.astype(dtype) for dtype in (np.float32, np.int64, ">f8", object)),
        *(rows + np.array([0, 0, 0, value]) for value in (np.nan, np.inf)),
        *(rows.tolist(), rows[0], rows[None], rows[:0], rows[:, :3].copy(), X[:4:2]),
    ):
        assert direct.answer(other) is None


@pytest.mark.parametrize("n_features", [3, 90])
@pytest.mark.parametrize("n_distinct", [24, 600])
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "sigmoid"])
def test_float32_stays_within_its_bound_even_when_rows_repeat(kernel, n_distinct, n_features):
    X, y = clusters(600, n_features, noise=0.5)
    svm = fit(X[np.arange(600) % n_distinct], y, kernel=kernel, gamma=0.3 / n_features, C=0.5)
    rows = (X[np.arange(600) % n_distinct])[svm.kept]
    values, bounds = Expansion(svm.settings.kernel_function, rows, svm.fitted).values(X)
    errors = np.abs(values - svm.machine_values(X, exact=True))[:, 0]
    assert errors.max() > 1e-10, "this should have been float32"
    assert (errors <= bounds).all()


@pytest.mark.parametrize("distance", [1e3, 1e25, 1e200])
def test_a_query_far_from_everything_gets_the_intercept(distance):
    X, y = clusters(500, 5)
    svm = fit(X, y)
    assert svm.machine_values(X * distance) == pytest.approx(svm.machines[0].intercept, abs=1e-9)


@pytest.mark.parametrize("kernel", ["poly", "linear"])
def test_a_value_that_overflows_names_its_row(kernel):
    X, y = clusters(300, 5)
    svm = fit(X / 100, y, kernel=kernel, C=1e4)
    X[7] = 1e308 * np.sign(svm.machines[0].coef if kernel == "linear" else 1)
    with pytest.raises(InvalidTable, match="Row 7"):
        svm.decide(X)


def test_a_linear_model_far_from_the_origin_keeps_its_precision():
    X, y = clusters(200, 3)
    X = X.round(2) * 128 // 1 / 128
    assert fit(X + 2.0**40, y, kernel="linear").decide(X + 2.0**40) == pytest.approx(
        fit(X, y, kernel="linear").decide(X), abs=1e-9
    )


@pytest.mark.parametrize("n_machines", [1, 40])
def test_linear_values_are_the_product_with_the_same_bits_in_any_batch(n_machines):
    random = np.random.default_rng(0)
    X, coef = random.normal(size=(50, 11)), random.normal(size=(n_machines, 11))
    values = linear_values(X, coef, coef[:, 0])
    assert values == pytest.approx(X @ coef.T + coef[:, 0])
    assert (linear_values(X[7:8], coef, coef[:, 0]) == values[7]).all()


@pytest.mark.parametrize("kernel", [*KERNELS, "precomputed"])
def test_contributions_and_the_intercept_sum_to_the_value(kernel):
    X, y = clusters(120, 4, 3)
    X = X @ X.T if kernel == "precomputed" else X + 2
    svm = fit(X, y, kernel=kernel, gamma=0.1)
    positions, terms = svm.contributions(X[:5], 2)
    assert set(y[svm.kept[positions]]) == {1, 2}
    totals = terms.sum(axis=1) + svm.machines[2].intercept
    assert totals == pytest.approx(svm.machine_values(X[:5], exact=True)[:, 2])


@pytest.fixture(scope="module")
def stored():
    X, y = clusters(200, 4, 3)
    svm = fit(X, y)
    return svm, X


def test_a_restored_model_gives_the_same_answers_from_read_only_arrays(stored):
    svm, X = stored

    def read_only(arrays):
        return {k: np.frombuffer(v.tobytes(), v.dtype).reshape(v.shape) for k, v in arrays.items()}

    meta, arrays = svm.state()
    again = SVM.from_state(
        meta, read_only(arrays), X[svm.kept], lambda _, build: read_only(build())
    )
    assert (again.decide(X) == svm.decide(X)).all()
    assert again.machines == svm.machines


@pytest.mark.parametrize(
    "damage",
    [
        lambda meta, arrays: meta.update(format=2),
        lambda meta, arrays: meta.update(n_classes=4),
        lambda meta, arrays: meta.update(n_classes="3"),
        lambda meta, arrays: meta["settings"].update(gamma=-1),
        lambda meta, arrays: meta["settings"].update(kernel="precomputed"),
        lambda meta, arrays: meta.pop("settings"),
        lambda meta, arrays: arrays.pop("slack"),
        lambda meta, arrays: arrays.update(rows=arrays["rows"] + 1000),
        lambda meta, arrays: arrays.update(rows=arrays["rows"] * 0),
        lambda meta, arrays: arrays.update(rows=arrays["rows"].astype(np.int32)),
        lambda meta, arrays: arrays.update(starts=arrays["starts"][::-1]),
        lambda meta, arrays: arrays.update(values=arrays["values"] * np.nan),
        lambda meta, arrays: arrays.update(centre=arrays["centre"][1:]),
        lambda meta, arrays: arrays.update(kept=arrays["kept"][::-1]),
    ],
)
def test_an_inconsistent_state_is_refused(stored, damage):
    svm, X = stored
    meta, arrays = svm.state()
    damage(meta, arrays)
    with pytest.raises(InvalidModelFile):
        SVM.from_state(meta, arrays, X[svm.kept])

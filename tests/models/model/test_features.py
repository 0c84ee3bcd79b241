import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from analogizer.errors import InvalidInput, InvalidTable, OverLimit
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.spec import inherit
from analogizer.training import check_fit
from tests.models.model.helpers import blobs, fit, mixed, table_of


def encoded(model, rows):
    return model.encoder.encode(model.schema.conform(rows), DEFAULT_LIMITS)[0]


def with_nulls(X):
    return [[None if np.isnan(value) else value for value in row] for row in X.tolist()]


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        ("standard", StandardScaler()),
        ("minmax", MinMaxScaler((-1, 1))),
        ("none", FunctionTransformer()),
    ],
)
def test_filling_and_scaling_match_scikit_learn(scale, scaler):
    X, y = blobs(n_features=20)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    model = fit(with_nulls(X[:80]), y[:80], algorithm="knn", scale=scale)
    reference = make_pipeline(SimpleImputer(strategy="median"), scaler).fit(X[:80])
    assert encoded(model, with_nulls(X[80:])) == pytest.approx(reference.transform(X[80:]))


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e90, 0), (1, 1.7e9)])
def test_scaling_undoes_any_unit_and_offset(scale, unit, offset):
    X, y = blobs()
    plain, moved = (fit(rows, y, scale=scale) for rows in (X, X * unit + offset))
    assert encoded(moved, X * unit + offset) == pytest.approx(encoded(plain, X), abs=1e-5)


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_a_constant_column_becomes_zero(scale):
    model = fit([[0.1, x] for x in range(7)], [0, 0, 0, 1, 1, 1, 1], scale=scale)
    assert encoded(model, [[0.1, 3]])[0, 0] == 0


def test_rows_that_weigh_nothing_teach_the_scaling_nothing():
    model = fit([[1000], [0], [2]], [0, 0, 1], {"weights": [0, 1, 1]})
    assert model.summary()["scaling"]["center"] == [1]


def test_the_scaling_describes_the_encoding_in_the_order_of_the_columns():
    rows, labels = mixed()
    model = fit(rows, labels, kernel="linear")
    summary = model.summary()
    scaling, colours = summary["scaling"], summary["scaling"]["categories"]["colour"]
    assert set(colours) == {"red", "green", "blue", None}
    assert scaling["features"] == ["size", *(f"colour={c or ''}" for c in colours), "mass"]
    raw = [
        [row["size"] or scaling["fill"][0], *(row["colour"] == c for c in colours), row["mass"]]
        for row in rows
    ]
    lines = [np.dot(raw, machine["coef"]) + machine["intercept"] for machine in summary["machines"]]
    assert model.predict(rows, machines=True).machine_values == pytest.approx(np.transpose(lines))


def test_a_missing_category_is_a_category_of_its_own():
    model = fit([["x"], [None], ["y"]] * 3, [0, 1, 0] * 3, algorithm="knn", k=1)
    assert model.predict([[None], ["x"]]).labels == [1, 0]


def test_hamming_counts_a_differing_category_once():
    rows = [["a", "x", 1], ["b", "y", 2]]
    model = fit(rows, [0, 1], algorithm="knn", k=2, metric="hamming")
    examples = model.explain([["a", "y", 2]])["explanations"][0]["examples"]
    assert examples[0]["label"] == 1
    assert examples[1]["distance"] == pytest.approx(2 * examples[0]["distance"])


def test_warnings_name_the_column_and_quote_nothing_from_training():
    rows, labels = mixed()
    model = fit(rows, labels)
    assert model.predict(rows).warnings == []
    far, unseen = model.predict([rows[1], {"size": 0, "colour": "mauve", "mass": 1e6}]).warnings
    assert "'mass'" in far and "row 1" in far and "size" not in far
    assert "'colour'" in unseen and "'mauve'" in unseen and "red" not in unseen


@pytest.mark.parametrize(
    ("fields", "value"), [({}, 1e308), ({"kernel": "poly", "degree": 9}, 1e90)]
)
def test_a_value_that_would_overflow_is_refused(fields, value):
    model = fit([[0], [1], [2], [4]], [0, 0, 1, 1], **fields)
    with pytest.raises(InvalidInput, match=r"[Rr]ow 1"):
        model.predict([[1], [value]])


def test_training_values_that_would_overflow_are_refused():
    with pytest.raises(InvalidTable, match="too large"):
        fit([[-1e308], [1e308]], [0, 1])


def test_the_cell_limit_counts_expanded_categories():
    rows = [[f"level {i % 10}"] for i in range(100)]
    table = table_of(rows, [i % 2 for i in range(100)])
    with pytest.raises(OverLimit, match="999"):
        check_fit(table, inherit({}, {}), Limits(max_cells=999))
    with pytest.raises(OverLimit, match="999"):
        fit(rows, [i % 2 for i in range(100)]).predict(rows, limits=Limits(max_cells=999))


@pytest.mark.parametrize(
    ("on_rows", "on_matrix", "matrix"),
    [
        ({"gamma": 0.01}, {"kernel": "precomputed"}, lambda a, b: rbf_kernel(a, b, gamma=0.01)),
        ({"algorithm": "knn"}, {"algorithm": "knn", "metric": "precomputed"}, euclidean_distances),
    ],
)
def test_a_precomputed_matrix_is_cut_on_both_axes(on_rows, on_matrix, matrix):
    X, y = blobs(class_sep=3, flip_y=0)
    weights = {"weights": [float(i % 7 > 0) for i in range(90)]}
    direct = fit(X[:90], y[:90], weights, scale="none", **on_rows)
    given = fit(matrix(X[:90], X[:90]), y[:90], weights, cv=3, **on_matrix)
    answers = given.predict(matrix(X[90:], X[:90])).decision_values
    assert answers == pytest.approx(direct.predict(X[90:]).decision_values, abs=0.01)
    assert given.summary()["cv"]["accuracy"] > 0.8


def test_a_precomputed_matrix_must_be_square_and_is_never_filled_in():
    with pytest.raises(InvalidTable, match="square"):
        fit([[1, 0, 0], [0, 1, 0]], [0, 1], kernel="precomputed")
    with pytest.raises(InvalidTable, match=r"Row 1.* missing"):
        fit([[1, 0], [None, 1]], [0, 1], kernel="precomputed")
    with pytest.raises(InvalidTable, match=r"Row 0.* missing"):
        fit([[1, 0], [0, 1]], [0, 1], kernel="precomputed").predict([[None, 1]])

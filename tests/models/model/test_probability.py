import numpy as np
import pytest
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from analogizer.calibration import MARGINS, Calibration
from tests.models.model.helpers import blobs, fit

SETS = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "digits": lambda: [part[:900] for part in datasets.load_digits(return_X_y=True)],
    "noisy": lambda: blobs(900, 4, flip_y=0.15),
    "lopsided": lambda: blobs(900, 2, weights=[0.85], flip_y=0.05),
}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_log_loss_is_within_5_percent_of_a_calibrated_svc(name, kernel):
    X, y = SETS[name]()
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=7)
    svc = make_pipeline(StandardScaler(), SVC(kernel=kernel))
    reference = CalibratedClassifierCV(svc, ensemble=False).fit(X, y).predict_proba(X_test)
    ours = fit(X, y, kernel=kernel, probability=True).predict(X_test).probabilities
    assert log_loss(y_test, ours) <= 1.05 * log_loss(y_test, reference)


@pytest.mark.parametrize(
    "fields",
    [{}, {"multiclass": "ovr"}, *({"algorithm": a} for a in ("knn", "logistic", "perceptron"))],
)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_label_decision_value_and_probability_agree(fields, n_classes):
    X, y = blobs(n_classes=n_classes)
    queries = X.mean(axis=0) + np.random.default_rng(0).standard_cauchy((500, 4)) * X.std(axis=0)
    answer = fit(X, y, probability=True, **fields).predict(queries)
    assert answer.labels == answer.probabilities.argmax(axis=1).tolist()
    assert answer.labels == answer.decision_values.argmax(axis=1).tolist()
    assert answer.decision_values == pytest.approx(np.log(answer.probabilities))
    assert answer.probabilities.sum(axis=1) == pytest.approx(1)
    assert answer.probabilities.min() >= 1e-15


def test_a_label_on_the_calibrated_boundary_does_not_depend_on_the_batch():
    X, y = blobs(600, 2, n_features=30)
    model = fit(X, y, probability=True)
    labels = np.array(model.predict(X).labels)
    low, high = X[labels == 0][:20], X[labels == 1][:20]
    for _ in range(45):
        middle = (low + high) / 2
        above = model.predict(middle).codes[:, None] == 1
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    assert [model.predict(row[None]).labels[0] for row in [*low, *high]] == [0] * 20 + [1] * 20


def test_they_agree_even_when_classes_are_an_ulp_apart():
    decisions = np.random.default_rng(0).integers(4, size=(2000, 7)) * 2.0**-53
    probabilities, logs = Calibration(MARGINS, np.ones((3, 7)) * [[1], [0], [0]]).apply(decisions)
    assert (probabilities.argmax(axis=1) == logs.argmax(axis=1)).all()


def test_probabilities_follow_row_weights_where_the_features_say_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), np.arange(400) % 2
    model = fit(X, y, {"weights": 1.0 + 3 * y}, probability=True)
    assert model.predict(X).probabilities[:, 1].mean() == pytest.approx(0.8, abs=0.03)


def test_calibration_on_held_out_rows_is_not_fooled_by_a_model_that_memorises():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 8)), rng.integers(2, size=300)
    model = fit(X, y, algorithm="knn", k=1, probability=True)
    assert model.predict(X).probabilities.max() < 0.65

"""Figures from the LIBSVM guide and FAQ and the data sets' own notes, and accuracy marks."""

import pytest


def n_correct(model, dataset):
    report = model.post("evaluate", dataset=dataset)
    return report["n_correct"], report["n_rows"]


def test_svmguide1_unscaled(upload, fit):
    model = fit(dataset=upload("svmguide1"), scale="none", C=1, gamma=0.25)
    assert n_correct(model, upload("svmguide1.t")) == (2677, 4000)
    assert model["machines"][0]["objective"] == pytest.approx(1061.529, abs=0.002)


def test_svmguide1_scaled(upload, fit):
    model = fit(dataset=upload("svmguide1"), scale="minmax", C=1, gamma=0.25)
    # One test row has f(x) = 0.0002 at the exact optimum, so within `tol` it may fall either way.
    assert n_correct(model, upload("svmguide1.t")) in [(3845, 4000), (3846, 4000)]
    assert model["machines"][0]["objective"] == pytest.approx(507.307, abs=0.002)
    assert model["n_support"] == pytest.approx(630, abs=5)


def test_svmguide1_tuned(upload, fit):
    model = fit(dataset=upload("svmguide1"), scale="minmax", C=2, gamma=2)
    assert n_correct(model, upload("svmguide1.t")) == (3875, 4000)


def test_an_automatic_search_reaches_96_5_percent_on_svmguide1(upload, fit):
    model = fit(dataset=upload("svmguide1"), search="auto")
    assert model.post("evaluate", dataset=upload("svmguide1.t"))["accuracy"] >= 0.965


def test_svmguide3(upload, fit):
    model = fit(dataset=upload("svmguide3"), scale="minmax", C=128, gamma=0.125)
    assert n_correct(model, upload("svmguide3.t")) == (36, 41)


def test_heart_scale(upload, fit):
    heart = upload("heart_scale")
    model = fit(dataset=heart, scale="none", C=1, gamma=1 / 13)
    assert model["machines"][0]["objective"] == pytest.approx(100.877, abs=0.002)
    assert model["machines"][0]["intercept"] == pytest.approx(-0.4246, abs=0.001)
    assert model["n_support"] == 132
    assert n_correct(model, heart) == (234, 270)


def test_pendigits(upload, fit):
    model = fit(dataset=upload("pendigits.tra"), algorithm="knn", k=1, scale="none")
    assert round(model.post("evaluate", dataset=upload("pendigits.tes"))["accuracy"], 4) == 0.9774


@pytest.mark.parametrize(
    ("file", "label", "mark"),
    [("penguins.csv", "species", 0.97), ("titanic.csv", "Survived", 0.78), ("bank.csv", "y", 0.89)],
)
def test_real_tables_train_well_with_no_option_but_the_label(upload, fit, file, label, mark):
    assert fit(dataset=upload(file, label=label), cv=5)["cv"]["accuracy"] >= mark

import pytest

from analogizer.errors import InvalidInput
from analogizer.spec import inherit


@pytest.mark.parametrize(
    ("fields", "loc"),
    [
        ({"colour": 1}, ["colour"]),
        ({"C": 0}, ["C"]),
        ({"C": "1"}, ["C"]),
        ({"C": True}, ["C"]),
        ({"C": float("nan")}, ["C"]),
        ({"gamma": "auto"}, ["gamma"]),
        ({"k": 3}, ["k"]),
        ({"algorithm": "knn", "C": 1}, ["C"]),
        ({"algorithm": "logistic", "kernel": "rbf"}, ["kernel"]),
        ({"algorithm": "perceptron", "C": 1}, ["C"]),
        ({"kernel": "linear", "gamma": 1}, ["gamma"]),
        ({"degree": 2}, ["degree"]),
        ({"kernel": "poly", "sigma": 1}, ["sigma"]),
        ({"kernel": "poly", "gamma": "median"}, ["gamma"]),
        ({"sigma": 1, "gamma": 1}, ["sigma"]),
        ({"loss": "hard_margin", "C": 1}, ["C"]),
        ({"loss": "hard_margin", "class_weight": "balanced"}, ["class_weight"]),
        ({"loss": "hard_margin", "resample": "over"}, ["resample"]),
        ({"kernel": "precomputed", "scale": "standard"}, ["scale"]),
        ({"algorithm": "knn", "p": 3}, ["p"]),
        ({"algorithm": "knn", "metric": "cosine", "weights": "distance"}, ["weights"]),
        ({"algorithm": "knn", "condense": True, "k": 3}, ["k"]),
        ({"algorithm": "knn", "condense": True, "class_weight": "balanced"}, ["class_weight"]),
        ({"class_weight": {"a": -1}}, ["class_weight"]),
        ({"cv": 1}, ["cv"]),
        ({"search": "all"}, ["search"]),
        ({"search": {}}, ["search"]),
        ({"search": {"C": []}}, ["search", "C"]),
        ({"search": {"C": [1, -1]}}, ["search", "C", 1]),
        ({"search": {"k": [1]}}, ["search", "k"]),
        ({"search": {"seed": [1]}}, ["search", "seed"]),
        ({"search": {"C": [1]}, "C": 2}, ["C"]),
    ],
)
def test_a_bad_field_is_refused_by_name(fields, loc):
    with pytest.raises(InvalidInput) as refusal:
        inherit({}, fields)
    assert refusal.value.errors[0]["loc"] == loc
    assert loc[0] in refusal.value.detail


@pytest.mark.parametrize(
    ("fields", "scale"),
    [
        ({}, "standard"),
        ({"kernel": "cosine"}, "none"),
        ({"kernel": "cosine", "scale": "minmax"}, "minmax"),
        ({"kernel": "precomputed"}, "none"),
        ({"algorithm": "knn"}, "standard"),
        *[({"algorithm": "knn", "metric": name}, "none") for name in ("cosine", "dot", "hamming")],
    ],
)
def test_scaling_is_off_by_default_where_it_would_change_the_meaning(fields, scale):
    assert inherit({}, fields).params()["scale"] == scale


def test_sigma_sets_gamma():
    assert inherit({}, {"sigma": 2}).params()["gamma"] == 1 / 8


def test_candidates_leave_out_what_does_not_apply_and_do_not_repeat():
    spec = inherit({}, {"search": {"kernel": ["linear", "rbf"], "gamma": [1, 2]}})
    assert spec.candidates(spec.grid) == [
        {"kernel": "linear"},
        {"kernel": "rbf", "gamma": 1},
        {"kernel": "rbf", "gamma": 2},
    ]


def test_contradictory_candidates_are_skipped():
    grid = {"metric": ["cosine", "euclidean"], "weights": ["distance"]}
    spec = inherit({}, {"algorithm": "knn", "search": grid})
    assert spec.candidates(spec.grid) == [{"metric": "euclidean", "weights": "distance"}]


KNN = {"algorithm": "knn"}


@pytest.mark.parametrize(
    ("base", "overrides", "expected"),
    [
        ({"C": 3, "gamma": 2}, {}, {"C": 3, "gamma": 2}),
        ({"C": 3, "gamma": 2}, {"C": 4}, {"C": 4, "gamma": 2}),
        ({"C": 3, "gamma": 2}, {"sigma": 1}, {"C": 3, "sigma": 1}),
        ({"C": 3, "gamma": 2}, {"kernel": "linear"}, {"C": 3, "kernel": "linear"}),
        ({"gamma": "median"}, {"kernel": "poly"}, {"kernel": "poly"}),
        ({"C": 3, "scale": "minmax"}, KNN, KNN | {"scale": "minmax"}),
        ({"C": 3}, {"search": {"C": [1, 2]}}, {"search": {"C": [1, 2]}}),
        ({"search": {"C": [1], "gamma": [2]}}, {"C": 5}, {"search": {"gamma": [2]}, "C": 5}),
        ({"search": {"C": [1]}}, KNN, KNN | {"search": None}),
        ({"search": "auto", "cv": 3}, {"search": None}, {"search": None, "cv": 3}),
        (KNN | {"k": 3}, {"condense": True}, KNN | {"condense": True}),
        (KNN | {"condense": True}, {"k": 3}, KNN | {"k": 3}),
    ],
)
def test_inherited_settings_give_way_to_new_ones(base, overrides, expected):
    assert inherit(base, overrides).given() == expected


def test_a_new_field_is_checked_against_the_inherited_ones():
    assert inherit(KNN, {"k": 3}).k == 3
    with pytest.raises(InvalidInput, match=r"^C does not apply to algorithm 'knn'"):
        inherit(KNN, {"C": 3})

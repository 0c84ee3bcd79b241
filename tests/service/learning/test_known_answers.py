"""Small problems that can be solved by hand, and that other libraries and servers get wrong."""

from functools import partial

import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels

from tests.harness import unique
from tests.models.model.helpers import blobs, mixed

near = partial(pytest.approx, abs=2e-3)


def column(values):
    return [[value] for value in values]


def on_a_line(x, labels, row_weights=None, **fields):
    data = {"rows": column(x), "labels": list(labels)}
    return {
        "data": data | ({"weights": row_weights} if row_weights else {}),
        "scale": "none",
        **fields,
    }


def refusal(reply, status=422):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    return reply.json()


def encode(scaling, columns, row):
    values = []
    for described, cell in zip(columns, row, strict=True):
        levels = scaling["categories"].get(described["name"])
        values += [cell] if levels is None else [cell == level for level in levels]
    filled = [
        fill if value is None else value
        for value, fill in zip(values, scaling["fill"], strict=True)
    ]
    return (np.array(filled, dtype=float) - scaling["center"]) / scaling["scale"]


def rebuilt_values(model, rows):
    """Every machine's f(x), from the version and the support-vector listing alone."""
    listing, params = model.listing(), model["params"]
    to_vector = partial(encode, model["scaling"], model["columns"])
    settings = {name: params[name] for name in ("gamma", "degree", "coef0") if name in params}
    vectors = [to_vector(item["row"]) for item in listing]
    K = pairwise_kernels(list(map(to_vector, rows)), vectors, params["kernel"], **settings)
    coefficients = np.zeros((len(listing), len(model["machines"])))
    for position, item in enumerate(listing):
        for part in item["coefficients"]:
            coefficients[position, part["machine"]] = part["value"]
    return K @ coefficients + [machine["scaled_intercept"] for machine in model["machines"]]


def test_two_points_give_the_line_midway(fit):
    model = fit(**on_a_line([0, 2], "ab", kernel="linear", C=10))
    (machine,) = model["machines"]
    assert (machine["positive"], machine["negative"]) == ("b", "a")
    assert [*machine["coef"], machine["intercept"]] == near([1, -1])
    assert [machine["objective"], machine["margin"]] == near([0.5, 1])
    assert [item["coefficients"][0]["value"] for item in model.listing()] == near([-0.5, 0.5])


def test_squared_slack_shrinks_that_line(fit):
    model = fit(**on_a_line([0, 2], "ab", kernel="linear", C=1, loss="squared_hinge"))
    (machine,) = model["machines"]
    assert [*machine["coef"], machine["intercept"], machine["objective"]] == near([0.8, -0.8, 0.4])


def test_three_points_give_three_machines_that_the_listing_rebuilds(fit):
    model = fit(**on_a_line([0, 2, 4], "abc", kernel="linear", C=10))
    assert [m["positive"] + m["negative"] for m in model["machines"]] == ["ba", "ca", "cb"]
    parts = [{p["machine"]: p["value"] for p in item["coefficients"]} for item in model.listing()]
    assert parts == [near({0: -0.5, 1: -0.125}), near({0: 0.5, 2: -0.5}), near({1: 0.125, 2: 0.5})]
    rows = column([-1, 0.5, 2.5, 7])
    assert rebuilt_values(model, rows) == near(np.array(model.predict(rows)["machine_values"]))


@pytest.mark.parametrize(
    "fields",
    [
        {"kernel": "rbf", "C": 10},
        {"kernel": "linear"},
        {"kernel": "poly", "coef0": 1, "scale": "minmax", "multiclass": "ovr"},
        {"kernel": "sigmoid", "formulation": "kernel_features"},
        {"kernel": "linear", "formulation": "kernel_features"},
        {"kernel": "laplacian", "loss": "squared_hinge", "resample": "over"},
        {"kernel": "cosine", "class_weight": {"a": 2}},
    ],
)
def test_the_listing_rebuilds_the_values_of_a_table_with_categories_and_gaps(fit, fields):
    records, labels = mixed()
    model = fit(data={"rows": records[:70], "labels": labels[:70]}, **fields)
    rows = [list(record.values()) for record in records[70:]]
    values = np.array(model.predict(rows)["machine_values"])
    assert rebuilt_values(model, rows) == pytest.approx(values, rel=1e-3, abs=1e-3)


def test_label_decision_value_and_probability_agree_on_four_rows(fit):
    model = fit(**on_a_line([0, 1, 10, 11], "aabb", probability=True))
    answer = model.predict(column(np.linspace(-10, 20, 121).tolist()))
    for values in answer["decision_values"], answer["probabilities"]:
        assert [answer["classes"][code] for code in np.argmax(values, axis=1)] == answer["labels"]
    assert model.predict(column([0, 11]))["labels"] == ["a", "b"]


def test_a_badly_scaled_problem_is_solved_or_fails_and_never_goes_live(api, try_fit):
    x, name = [1e4, 2e4, 3e4, 4e4], unique()
    reply = try_fit(name, **on_a_line(x, [0, 1, 0, 1], kernel="linear", C=1e6, time_limit=2))
    answer = api.post(f"/api/v1/models/{name}/predict", json={"rows": column(x)})
    if reply.status_code == 201:
        values = [pair[1] for pair in answer.json()["decision_values"]]
        assert values == near([-1, -1 / 3, 1 / 3, 1])
    else:
        assert (refusal(reply)["code"], answer.status_code) == ("not_converged", 404)


def test_a_nearly_flat_kernel_is_solved_to_the_true_kkt_gap(fit):
    x, C = np.arange(20.0), 1e5
    y = np.where(x // 5 % 2, 1, -1)
    model = fit(**on_a_line(x.tolist(), y.tolist(), gamma=1e-3, C=C))
    signed = np.zeros(20)
    for item in model.listing():
        signed[item["index"]] = item["coefficients"][0]["value"]
    wanted = y - np.exp(-1e-3 * np.subtract.outer(x, x) ** 2) @ signed
    can_rise, can_fall = signed < np.maximum(C * y, 0), signed > np.minimum(C * y, 0)
    assert wanted[can_rise].max() - wanted[can_fall].min() <= 1e-3
    assert signed.sum() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("batch", [1, 2, 500])
def test_a_large_offset_hides_no_neighbour(fit, batch):
    model = fit(**on_a_line([1.7e9, 1.7e9 + 1, 1.7e9 + 3], "abc", algorithm="knn", k=1))
    for explained in model.post("explain", rows=[[1.7e9 + 2.9]] * batch)["explanations"]:
        (example,) = explained["examples"]
        assert (explained["label"], example["index"]) == ("c", 2)
        assert example["distance"] == pytest.approx(0.1, abs=1e-6)


def test_equal_distances_give_one_label_in_either_order(fit):
    for x, labels in ([-1, 1], "ab"), ([1, -1], "ba"):
        assert fit(**on_a_line(x, labels, algorithm="knn", k=1)).predict([[0]])["labels"] == ["a"]


def test_a_tied_vote_goes_to_the_nearer_class(fit):
    answer = fit(**on_a_line([0, 3], "ba", algorithm="knn", k=2)).predict([[1]])
    assert answer["labels"] == ["b"] and np.argmax(answer["decision_values"][0]) == 1


def test_an_exact_match_takes_the_whole_vote(fit):
    model = fit(**on_a_line([0, 0.1, 0.2], "abb", algorithm="knn", k=3, weights="distance"))
    answer = model.predict([[0]])
    assert (answer["labels"], answer["decision_values"]) == (["a"], [[1, 0]])


def test_a_row_of_weight_zero_does_not_shift_the_indices(fit):
    model = fit(**on_a_line([9, 0, 2], [0, 0, 1], [0, 1, 1], kernel="linear"))
    assert [(item["index"], item["row"]) for item in model.listing()] == [(1, [0]), (2, [2])]


def test_a_class_of_one_row_is_searched_with_a_warning(fit):
    x = [0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 30]
    model = fit(**on_a_line(x, "aaaaabbbbbc", search={"C": [10, 100]}))
    assert any("'c'" in warning and "folds" in warning for warning in model["warnings"])
    answer = model.predict(column([2, 12, 30]))
    assert answer["classes"] == answer["labels"] == ["a", "b", "c"]
    assert np.argmax(answer["decision_values"], axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("labels", [[3, 7], [True, False], ["01", "1"]])
def test_labels_come_back_as_they_went_in(fit, labels):
    model = fit(**on_a_line([0, 2], labels))
    assert repr(model.predict(column([0, 2]))["labels"]) == repr(labels)
    assert repr([item["label"] for item in model.listing()]) == repr(labels)
    assert repr(model["classes"]) == repr(sorted(labels))


def test_keys_are_matched_by_name(fit):
    data = {"columns": ["z", "a"], "rows": [[0, 9], [9, 0]], "labels": ["low z", "high z"]}
    assert fit(data=data, scale="none").predict([{"a": 9, "z": 0}])["labels"] == ["low z"]


def test_an_unseen_and_a_missing_category_are_both_answered(fit):
    model = fit(
        data={"rows": [{"colour": "red"}, {"colour": "blue"}], "labels": [0, 1]}, scale="none"
    )
    green, null = (model.predict([{"colour": colour}]) for colour in ("green", None))
    assert len(green["labels"]) == len(null["labels"]) == 1
    assert "colour" in green["warnings"][0] and "green" in green["warnings"][0]


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999"])
def test_a_number_that_is_not_finite_is_pointed_at(api, fit, number):
    model = fit(**on_a_line([0, 2], "ab"))
    rows = f'"rows": [[1], [{number}]]'
    for url, body in (
        (f"{model.url}/predict", f"{{{rows}}}"),
        (f"/api/v1/models/{unique()}/fit", f'{{"data": {{{rows}, "labels": [0, 1]}}}}'),
    ):
        reply = api.post(url, content=body)
        assert reply.status_code in (400, 422)
        problem = reply.json()
        assert number.lstrip("-") in problem["detail"] or 1 in problem["errors"][0]["loc"]


def test_more_neighbours_than_rows_gives_both_numbers(try_fit):
    detail = refusal(try_fit(**on_a_line([0, 1, 2], "aab", algorithm="knn", k=5)))["detail"]
    assert "5" in detail and "3" in detail


@pytest.mark.parametrize(
    ("labels", "cause"), [("aaaa", "one class"), ([0.37, 1.52, 2.18, 0.94], "measurements")]
)
def test_labels_that_are_not_classes_are_refused(try_fit, labels, cause):
    assert cause in refusal(try_fit(**on_a_line([0, 1, 2, 3], labels)))["detail"]


def test_no_hard_margin_separates_xor(try_fit):
    data = {"rows": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [0, 0, 1, 1]}
    fields = {"kernel": "linear", "loss": "hard_margin", "scale": "none", "time_limit": 10}
    problem = refusal(try_fit(data=data, **fields))
    assert problem["code"] == "not_separable"
    assert "soft margin" in problem["detail"] and "kernel" in problem["detail"]


def test_from_repeats_a_fit_and_lets_fields_be_replaced(fit):
    X, y = blobs()
    data = {"rows": X.tolist(), "labels": y.tolist()}
    first = fit(data=data, sigma=2, scale="minmax", search={"C": [1, 30]})
    again = fit(data=data, **{"from": first["name"]})
    assert (again["params"], again["search"]) == (first["params"], first["search"])
    params = fit(data=data, algorithm="knn", **{"from": first["name"]})["params"]
    assert (params["algorithm"], params["scale"], params["k"]) == ("knn", "minmax", 5)

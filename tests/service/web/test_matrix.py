import json
import random
from fractions import Fraction

import numpy as np
import orjson
import pytest

from analogizer_service.api.matrix import read_matrix
from tests.service.web.helpers import API, fit, problem


def read(text, width=1):
    return read_matrix(text.encode(), "rows", width, 10**9)


@pytest.mark.parametrize("form", ["{!r}", "{:.3f}", "{:.17g}", "{:.6E}", "{:.0f}"])
def test_usual_numbers_are_read_to_the_same_bits_as_python_reads_them(form):
    generator = np.random.default_rng(0)
    values = generator.uniform(1, 10, 20_000) * 10.0 ** generator.integers(-5, 12, 20_000)
    texts = [form.format(value) for value in (values * generator.choice([-1, 1], 20_000)).tolist()]
    matrix = read('{"rows":[[' + "],[".join(texts) + "]]}")
    assert matrix.tobytes() == np.array(list(map(float, texts))).tobytes()


def test_numbers_at_and_beside_a_rounding_boundary_are_exact_or_declined():
    generator, n_read = random.Random(0), 0
    for _ in range(3_000):
        low = generator.uniform(1, 10) * 10.0 ** generator.randint(-4, 16)
        midpoint = (Fraction(low) + Fraction(np.nextafter(low, np.inf))) / 2
        places = 17 - int(np.floor(np.log10(low)))
        text = f"{round(midpoint * 10**places) + generator.randint(-1, 1)}e-{places}"
        if (matrix := read(f'{{"rows":[[{text}]]}}')) is not None:
            assert matrix[0, 0] == float(text), text
            n_read += 1
    assert n_read > 2_500


def test_whatever_is_read_from_a_damaged_body_is_what_a_json_library_reads():
    generator, n_read = random.Random(0), 0
    for _ in range(20_000):
        letters = list('{"rows": [[10, -0.25],\n [3e2, 0]] }')
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(letters))
            letters[at : at + generator.randint(0, 2)] = generator.choice(
                [*'0019.eE+-,[]{}" \0', ""]
            )
        text = "".join(letters)
        if (matrix := read(text, width=2)) is not None:
            assert orjson.loads(text) == {"rows": matrix.tolist()} or abs(matrix).max() > 2**53
            n_read += 1
    assert n_read > 500


@pytest.mark.parametrize(
    "rows",
    [
        "[]",
        "[[]]",
        "[[1,2]]",
        "[[true]]",
        "[[null]]",
        "[[1e999]]",
        f"[[{'9' * 30}]]",
        '[[1]],"a":1',
    ],
)
def test_anything_else_is_declined(rows):
    assert read(f'{{"rows":{rows}}}') is None


def test_a_large_body_gets_the_same_answer_whichever_way_it_is_read(api, line_model):
    url = f"{API}/models/{line_model}/predict"
    rows = np.random.default_rng(0).uniform(0, 11, (500, 1)).tolist()
    assert api.post(url, json={"rows": rows}).json() == api.post(url, json=rows).json()
    ragged = api.post(url, content=json.dumps({"rows": [*rows, [1, 2]]}))
    assert problem(ragged, 422)["errors"][0]["loc"] == ["rows", 500]


def test_numeric_codes_stay_categories_in_a_large_body(api):
    table = {"rows": [[1], [2]] * 3, "labels": ["a", "b"] * 3, "categorical": ["x1"]}
    reply = api.post(f"{API}/models/{fit(api, data=table)}/predict", json={"rows": [[2]] * 2_000})
    assert (set(reply.json()["labels"]), reply.json()["warnings"]) == ({"b"}, [])

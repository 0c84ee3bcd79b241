"""Public tables, sent as they are."""

import json

import pytest

from tests.harness import unique
from tests.service.tables.reading import read

# file -> its label if it cannot be guessed, its rows, and the accuracy to reach with cv 5
TABLES = {
    "penguins.csv": ("species", 344, 0.97),
    "titanic.csv": ("Survived", 891, 0.78),
    "bank.csv": ("y", 4521, 0.89),
    "winequality-red.csv": ("quality", 1599, None),
    "letter.csv.gz": (None, 20_000, None),
    "satimage.csv.gz": (None, 6435, None),
    "heart_scale": (None, 270, None),
    "svmguide2": (None, 391, None),
}
# training file -> test file, its rows, and the accuracy to reach on it
PAIRS = {
    "svmguide1": ("svmguide1.t", 4000, 0.96),
    "svmguide3": ("svmguide3.t", 41, 0),
    "pendigits.tra": ("pendigits.tes", 3498, 0.97),
    "a9a.gz": ("a9a.t.gz", 16_281, 0.84),
}


def train(api, path, label=None, **fields):
    name = unique()
    query = {"label": label} if label else {}
    dataset = api.put(f"/api/v1/datasets/{name}", params=query, content=path.read_bytes())
    assert dataset.status_code == 201, dataset.text
    version = api.post(f"/api/v1/models/{name}/fit?wait=110", json={"dataset": name, **fields})
    assert version.status_code == 201, version.text
    return version.json()


def evaluate(api, version, path):
    return api.post(f"/api/v1/models/{version['name']}/evaluate", content=path.read_bytes())


@pytest.mark.parametrize("file", TABLES)
def test_a_table_trains_with_no_option_but_its_label(api, public_data, file):
    label, n_rows, accuracy = TABLES[file]
    version = train(api, public_data / file, label, **({"cv": 5} if accuracy else {}))
    assert version["n_rows"] == n_rows
    assert accuracy is None or version["cv"]["accuracy"] >= accuracy


@pytest.mark.parametrize("file", PAIRS)
def test_a_test_file_is_read_like_its_training_file(api, public_data, file):
    test_file, n_rows, accuracy = PAIRS[file]
    scores = evaluate(api, train(api, public_data / file), public_data / test_file).json()
    assert scores["n_rows"] == n_rows
    assert scores["accuracy"] >= accuracy


def test_labels_that_the_model_has_never_seen_are_named(api, public_data):
    version = train(api, public_data / "adult.data.gz")
    assert "'<=50K.'" in evaluate(api, version, public_data / "adult.test.gz").text


def test_the_cells_of_csv_spectrum_come_through_unchanged(public_data):
    paths = sorted((public_data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        table = read(path.read_bytes())
        names = [column.name for column in table.columns]
        rows = [
            ["" if c is None else str(c) for c in row] for row in table.rows(range(table.n_rows))
        ]
        expected = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_bytes())
        assert [dict(zip(names, row, strict=True)) for row in rows] == expected

"""The dataset store itself, on a real catalogue and folder."""

from pathlib import Path

import numpy as np
import pytest

from analogizer.errors import InvalidTable, OverLimit
from analogizer.limits import DEFAULT_LIMITS
from analogizer.table import json_cells
from analogizer_service.errors import Conflict, StoreUnreachable
from analogizer_service.settings import Settings
from analogizer_service.store import Store, migrate
from analogizer_service.store.datasets import Datasets
from analogizer_service.store.revision import load_table
from analogizer_service.store.segments import Segment
from analogizer_service.tables import read_cells
from tests.harness import unique
from tests.service.tables.reading import contents, read

FORMAT_1 = Path(__file__).with_name("format_1.segment")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    migrate(settings := Settings(data_dir=tmp_path_factory.mktemp("data")))
    return settings


@pytest.fixture(scope="module")
def store(settings):
    yield (store := Store(settings))
    store.close()


def put(store, text, **options):
    store.datasets.put(name := unique(), read(text, **options))
    return name


def append(datasets, name, text):
    return datasets.append(name, lambda _: read_cells(text.encode()))


def test_an_append_writes_what_it_adds_and_segments_stay_few(store):
    name = put(store, "id,x,label\n" + "".join(f"{n},{n}.5,a\n" for n in range(20_000)), id="id")
    (base,) = store.datasets.pin(name)["keys"]
    written = set()
    for n in range(32):
        append(store.datasets, name, f"id,x,label\n{n * 1000},0,b\n")
        first, *rest = store.datasets.pin(name)["keys"]
        assert first == base
        assert len(rest) <= 5
        written.update(rest)
    sizes = [store.blobs.path(key).stat().st_size for key in written]
    assert sum(sizes) < store.blobs.path(base).stat().st_size / 10
    assert store.datasets.get(name)["class_counts"] == {"a": 19_980, "b": 32}


def test_an_append_that_another_machine_overtakes_starts_again(store, settings, tmp_path):
    name = put(store, "x,label\n1,a\n")
    other = Datasets(
        store.database, store.blobs, settings.model_copy(update={"data_dir": tmp_path})
    )
    overtaking = ["x,label\n2,b\n"]

    def read_slowly(_):
        if overtaking:
            append(other, name, overtaking.pop())
        return json_cells([{"x": 3, "label": "c"}])

    assert store.datasets.append(name, read_slowly)["revision"] == 3
    assert store.datasets.load(name).labels.values() == ["a", "b", "c"]


def test_a_pin_keeps_its_revision(store):
    pin = store.datasets.pin(name := put(store, "x,label\n1,a\n"))
    append(store.datasets, name, "x,label\n2,b\n")
    store.datasets.delete(name)
    assert contents(load_table(store.blobs.files, pin, None, DEFAULT_LIMITS))["rows"] == [[1]]


def test_ids_with_one_checksum_are_told_apart(store):
    name = put(store, "id,x,label\nplumless,1,a\n", id="id")
    assert append(store.datasets, name, "id,x,label\nbuckeroo,2,a\n")["n_rows"] == 2
    store.datasets.delete_row(name, "plumless")
    assert store.datasets.load(name).ids == ["buckeroo"]


def test_a_dataset_may_be_emptied_and_filled_again(store):
    name = put(store, "id,x,label\n1,1,a\n", id="id")
    assert store.datasets.delete_row(name, "1")["classes"] == []
    with pytest.raises(InvalidTable, match="no rows"):
        store.datasets.load(name)
    append(store.datasets, name, "id,x,label\n1,2,7\n")
    assert contents(store.datasets.load(name))["labels"] == [7]


def test_appends_cannot_pass_the_limits(store, settings):
    name = put(store, "x,label\n1,a\n2,b\n")
    for limit in ("max_cells", "max_classes"):
        datasets = Datasets(store.database, store.blobs, settings.model_copy(update={limit: 2}))
        with pytest.raises(OverLimit):
            append(datasets, name, "x,label\n3,c\n")


@pytest.mark.parametrize(
    "cells",
    ["3 7 3 -1", "1 2 01 1", "1.1 1.10 1.1 2", "0.0 1.0 1.0 0.0", "1 2 1.0 2", "TRUE true a NA"],
)
def test_another_label_gives_the_table_that_uploading_with_it_would(store, cells):
    lines = [f"{n}.5,{cell},{'pq'[n % 2]},{n}\n" for n, cell in enumerate(cells.split())]
    header = "x,other,label,z\n"
    name = put(store, header + "".join(lines[:2]))
    append(store.datasets, name, header + "".join(lines[2:]))
    chosen, uploaded = (
        store.datasets.load(name, "other"),
        read(header + "".join(lines), label="other"),
    )
    assert repr(contents(chosen)) == repr(contents(uploaded))
    assert repr(chosen.labels.levels) == repr(uploaded.labels.levels)


def test_a_column_of_measurements_cannot_become_the_label(store):
    name = put(store, "x,y\n" + "".join(f"{n}.25,{n % 2}\n" for n in range(100)))
    with pytest.raises(InvalidTable, match="measurements"):
        store.datasets.load(name, "x")


def test_a_file_of_the_first_format_still_opens():
    segment = Segment(FORMAT_1)
    table = segment.table()
    assert table.rows([0, 1]) == [
        [1.5, "Zürich", "2024-03-01", [1, 2, 3]],
        [None, None, None, None],
    ]
    assert (table.labels.values(), table.ids) == (["01", "1"], ["a", "b"])
    np.testing.assert_array_equal(table.weights, [1, 2.5])
    assert segment.slots_of_ids(["b", "c"]) == {"b": 1}


def test_a_newer_or_damaged_file_is_refused_clearly(tmp_path):
    data, path = FORMAT_1.read_bytes(), tmp_path / "segment"
    path.write_bytes(data.replace(b"dataset 1", b"dataset 2"))
    with pytest.raises(Conflict, match="newer release"):
        Segment(path)
    path.write_bytes(data[:-100])
    with pytest.raises(StoreUnreachable, match="damaged"):
        Segment(path)

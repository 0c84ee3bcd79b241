import contextlib
import copy
import subprocess
import sys
from pathlib import Path

import numpy as np
import orjson
import pytest
import safetensors.numpy
from sklearn.metrics.pairwise import rbf_kernel

from analogizer import container, load_model
from analogizer.errors import InvalidInput, InvalidModelFile
from analogizer.modelfile import save_model
from tests.models.model.helpers import blobs, fit, mixed

KINDS = [
    {},
    {"kernel": "linear", "probability": True, "search": "auto"},
    {"multiclass": "ovr", "formulation": "kernel_features"},
    {"algorithm": "knn", "class_weight": "balanced"},
    {"algorithm": "knn", "condense": True, "metric": "hamming"},
    {"algorithm": "logistic"},
    {"algorithm": "perceptron"},
]


def everything(model, rows):
    told = [model.summary(), model.request, model.predict(rows).reply(), model.explain(rows)]
    told += [model.support_vectors(), model.plane and model.boundary(resolution=4)]
    return orjson.dumps(told, option=orjson.OPT_SERIALIZE_NUMPY)


@pytest.fixture
def path(tmp_path):
    save_model(fit(*mixed(30)), tmp_path / "model.analogizer")
    return tmp_path / "model.analogizer"


@pytest.mark.parametrize("fields", KINDS)
def test_a_loaded_model_answers_exactly_as_the_trained_one(fields, tmp_path):
    rows, labels = mixed()
    model = fit(rows, labels, {"ids": [f"r{i}" for i in range(len(rows))]}, **fields)
    save_model(model, tmp_path / "m")
    assert everything(load_model(tmp_path / "m"), rows) == everything(model, rows)


def test_a_precomputed_model_survives_too(tmp_path):
    X, y = blobs(40)
    K = rbf_kernel(X, gamma=0.01)
    model = fit(K, y, kernel="precomputed", resample="under")
    save_model(model, tmp_path / "m")
    assert everything(load_model(tmp_path / "m"), K) == everything(model, K)


@pytest.mark.parametrize(
    ("file", "decision_values"),
    [
        ("1-svm", [-0.0796, -2.8839, -3.8808]),
        ("1-linear", [2.2261, 1.1478, -0.248]),
        ("1-knn", [0.9525, 0.0475, 0.0]),
        ("1-logistic", [1.4677, 0.0554, -1.5232]),
    ],
)
def test_files_of_every_format_version_answer_as_when_they_were_written(file, decision_values):
    model = load_model(Path(__file__).parent / "files" / f"{file}.analogizer")
    assert model.predict([[2, "red"]]).decision_values[0] == pytest.approx(
        decision_values, abs=1e-3
    )
    assert all(item["id"] == f"r{item['index']}" for item in model.support_vectors()[0])


def test_the_file_is_plain_safetensors_and_its_arrays_are_mapped(path):
    numbers = load_model(path).kept.numbers
    assert not numbers.flags.owndata and not numbers.flags.writeable
    assert any(np.array_equal(a, numbers, True) for a in safetensors.numpy.load_file(path).values())


def test_predicting_from_a_file_imports_neither_scikit_learn_nor_the_service(path):
    script = (
        "import sys, analogizer; "
        "print(analogizer.load_model(sys.argv[1]).predict([[1, 'red', 2]]).labels, "
        "{'sklearn', 'analogizer_service'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert output.strip() == f"{load_model(path).predict([[1, 'red', 2]]).labels} set()"


def test_a_cut_or_padded_file_is_refused(path):
    whole = path.read_bytes()
    for content in [b"", b"not a model", whole[:7], whole[:100], whole[:-1], whole + b"\0"]:
        path.write_bytes(content)
        with pytest.raises(InvalidModelFile, match="cut short or damaged"):
            load_model(path)


def test_any_altered_byte_is_refused(path):
    whole = path.read_bytes()
    for position in range(0, len(whole), 23):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with pytest.raises(InvalidModelFile):
            load_model(path)


def test_a_newer_file_says_so(path, monkeypatch):
    content = container.unpack(path)
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", 2)
        path.with_name("newer").write_bytes(container.pack(*content))
    with pytest.raises(InvalidModelFile, match=r"version 2.*newer release"):
        load_model(path.with_name("newer"))


def test_a_foreign_safetensors_file_is_refused(path):
    safetensors.numpy.save_file({"weights": np.zeros(3, np.float16)}, path)
    with pytest.raises(InvalidModelFile, match="not a model exported by Analogizer"):
        load_model(path)


def spoiled_arrays(arrays):
    for name, array in arrays.items():
        yield {other: arrays[other] for other in arrays if other != name}
        for spoiled in array[:-1], array[..., :-1], array[None], array.astype(np.float32):
            yield arrays | {name: spoiled}
        for value in (np.nan, np.inf, 1e308) if array.dtype.kind == "f" else (-7, 99, 2**30):
            yield arrays | {name: np.full(array.shape, value).astype(array.dtype)}


def spoiled_json(value):
    yield from (None, -1, 10**9, "x", [], {})
    keys = (
        value if isinstance(value, dict) else range(len(value) > 0) if type(value) is list else ()
    )
    for key in keys:
        for spoiled in spoiled_json(value[key]):
            changed = copy.copy(value)
            changed[key] = spoiled
            yield changed


@pytest.mark.parametrize("fields", [{"probability": True}, KINDS[3], KINDS[5]])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_inconsistent_file_with_a_good_checksum_is_refused_or_harmless(fields, tmp_path):
    rows, labels = mixed(20)
    save_model(fit(rows, labels, **fields), tmp_path / "good")
    description, arrays = container.unpack(tmp_path / "good")
    files = [(description, spoiled) for spoiled in spoiled_arrays(arrays)]
    files += [(spoiled, arrays) for spoiled in spoiled_json(description)]
    for spoiled in spoiled_json(orjson.loads(arrays["rows.columns"].data)):
        columns = np.frombuffer(orjson.dumps(spoiled), np.uint8)
        files.append((description, arrays | {"rows.columns": columns}))
    refused = 0
    for number, content in enumerate(files):
        (tmp_path / str(number)).write_bytes(container.pack(*content))
        try:
            model = load_model(tmp_path / str(number))
        except InvalidModelFile:
            refused += 1
            continue
        with contextlib.suppress(InvalidInput):
            assert np.isfinite(model.predict(rows).decision_values).all()
            everything(model, rows)
    assert refused > len(files) / 2

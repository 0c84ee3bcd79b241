"""What earlier releases stored still opens. `make.py` wrote the folders beside this file."""

import json
import tarfile
from pathlib import Path

import pytest

from analogizer import container, load_model
from analogizer_service.store import schema
from tests.fits import V1, ended, job_when, reply
from tests.harness import Server

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/recorded.json"))

each_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def assert_includes(found, recorded):
    """Later releases may add fields, reword warnings and round differently."""
    if isinstance(recorded, dict):
        for field in recorded.keys() - {"warnings"}:
            assert_includes(found[field], recorded[field])
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_includes(*pair)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-3, abs=1e-3)
    else:
        assert found == recorded


def test_the_present_formats_are_recorded():
    name = f"catalogue-{schema.REVISION}-model-{container.FORMAT_VERSION}"
    assert any(folder.name.startswith(name) for folder in FOLDERS), f"run tests.formats.make {name}"


@each_format
def test_a_data_folder_opens_whole_and_its_queued_job_runs(folder, tmp_path):
    recorded, server = (
        json.loads((folder / "recorded.json").read_text()),
        Server(tmp_path, workers=1),
    )
    with tarfile.open(folder / "data.tar.xz") as archive:
        archive.extractall(server.data_dir, filter="data")
    with server, server.client() as api:
        job = job_when(api, recorded["queued_job"], ended)
        assert (job["state"], job["version"]) == ("succeeded", recorded["next_version"])
        reply(api.delete(f"{V1}/models/fruit@{job['version']}"), 204)
        for method, path, body, expected in recorded["replies"]:
            assert_includes(reply(api.request(method, f"{V1}/{path}", json=body)), expected)


@each_format
def test_a_model_file_opens_and_answers_as_it_did(folder):
    replies = json.loads((folder / "recorded.json").read_text())["replies"]
    [(body, expected)] = [entry[2:] for entry in replies if entry[1] == "models/fruit/predict"]
    prediction = load_model(folder / "model.analogizer").predict(body["rows"])
    assert prediction.labels == expected["labels"]
    assert_includes(prediction.probabilities.tolist(), expected["probabilities"])

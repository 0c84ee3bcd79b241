import json
import subprocess

import numpy as np
import pytest

from tests.harness import unique

MAIN_JOB = """
curl -T penguins.csv 'localhost:8000/api/v1/datasets/penguins?label=species'
curl localhost:8000/api/v1/models/penguins/fit -d '{"dataset": "penguins", "kernel": "rbf", "C": 10}'
curl localhost:8000/api/v1/models/penguins/predict -d '{"rows": [{"island": "Dream", "bill_length_mm": 49.1,
  "bill_depth_mm": 19, "flipper_length_mm": 196, "body_mass_g": 3800, "sex": "male", "year": 2008}]}'
curl localhost:8000/api/v1/models/penguins/support-vectors
"""  # noqa: E501


def invented_penguins():
    random = np.random.default_rng(0)
    lines = ["species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year"]
    for species, island, sizes in [
        ("Adelie", "Torgersen", [39, 18, 190, 3700]),
        ("Chinstrap", "Dream", [49, 18, 196, 3700]),
        ("Gentoo", "Biscoe", [47, 15, 217, 5000]),
    ] * 30:
        cells = ",".join(f"{size:.1f}" for size in sizes * random.normal(1, 0.04, 4))
        sex, year = random.choice(["male", "female", "NA"]), random.integers(2007, 2010)
        lines.append(f"{species},{island},{cells},{sex},{year}")
    return "\n".join(lines)


@pytest.mark.parametrize("source", ["invented", "public"])
def test_the_four_curl_lines_work_as_typed(server, tmp_path, request, source):
    if source == "public":
        table = (request.getfixturevalue("public_data") / "penguins.csv").read_text()
    else:
        table = invented_penguins()
    name = unique()
    (tmp_path / f"{name}.csv").write_text(table)
    script = MAIN_JOB.replace("penguins", name).replace(
        "localhost:8000", f"localhost:{server.port}"
    )
    dataset, version, prediction, support = (
        json.loads(subprocess.check_output(f"curl -s {line}", shell=True, cwd=tmp_path))
        for line in script.split("\ncurl ")[1:]
    )
    assert dataset["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert (version["version"], version["dataset"]) == (1, {"name": name, "revision": 1})
    assert (prediction["model"], prediction["labels"]) == (name, ["Chinstrap"])
    assert np.argmax(prediction["decision_values"]) == 1
    assert support["total"] == version["n_support"] > 0
    first = support["items"][0]
    assert table.splitlines()[first["index"] + 1].startswith(first["label"])

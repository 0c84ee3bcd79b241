"""Record what this release stores: `python -m tests.formats.make NAME`.

Run it once for each new format of the catalogue, a dataset or the model file, and never over an
older folder. Every later release must open them all, and give the recorded replies.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.fits import V1, point, reply, submit
from tests.harness import Server

HEADER = "id,length,colour,picked,kind\n"
ROWS = [
    f"r{i},{'' if i == 4 else i % 3 * 2 + i / 20},{['red', 'grün', '', 'blue'][i % 4]},"
    f"2026-03-{i + 1:02},{['fig', 'pear', 'plum'][i % 3]}\n"
    for i in range(24)
]
QUERY = {
    "rows": [
        {"length": 0.4, "colour": "red", "picked": "2026-03-05"},
        {"length": 4.9, "colour": None, "picked": "2026-03-20"},
    ]
}
FITS = [
    {"C": 10, "probability": True, "cv": 2},
    {"kernel": "linear", "multiclass": "ovr"},
    {"algorithm": "knn", "k": 3, "weights": "distance"},
    {"algorithm": "logistic"},
    {"algorithm": "perceptron"},
]


def fill(api):
    dataset, model = f"{V1}/datasets/fruit", f"{V1}/models/fruit"
    options = "label=kind&id=id&keep=picked"
    reply(api.put(f"{dataset}?{options}", content=HEADER + "".join(ROWS[:18])), 201)
    api.post(f"{dataset}/rows", content=HEADER + "".join(ROWS[17:])).raise_for_status()
    api.delete(f"{dataset}/rows/r2").raise_for_status()
    for request in FITS:
        reply(api.post(f"{model}/fit?wait=90", json={"dataset": "fruit", **request}), 201)
    reply(point(api, "fruit", "live", 1))
    reply(point(api, "fruit", "near", 3))
    reply(api.delete(f"{model}@{len(FITS)}"), 204)


def replies(api):
    paths = ["datasets/fruit", "datasets/fruit/rows", "models/fruit/versions"]
    asked = [("GET", path, None) for path in paths]
    for ref in ("fruit", "fruit@2", "fruit@near", "fruit@4"):
        asked += [("GET", f"models/{ref}/support-vectors?limit=3", None)]
        asked += [("POST", f"models/{ref}/predict", QUERY)]
    return [
        [method, path, body, reply(api.request(method, f"{V1}/{path}", json=body))]
        for method, path, body in asked
    ]


def main(name):
    folder = Path(__file__).parent / name
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch, workers=1) as server, server.client() as api:
            fill(api)
            recorded = {"replies": replies(api), "next_version": len(FITS) + 1}
            (folder / "model.analogizer").write_bytes(api.get(f"{V1}/models/fruit/export").content)
            server.stop()
        with Server(scratch, "--no-trainer", workers=1) as server, server.client() as api:
            recorded["queued_job"] = submit(api, "fruit", {"from": "fruit", "promote": False})
            server.stop()
        with tarfile.open(folder / "data.tar.xz", "w:xz") as archive:
            for part in ("catalogue.db", "blobs"):
                archive.add(server.data_dir / part, part)
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Other kinds of model over HTTP, beside the plain Flask app, and the routes besides predict."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from analogizer import load_model
from benchmarks import datasets, targets
from benchmarks.measuring import Figure, Record, WrongAnswer, best_time
from benchmarks.options import Options
from benchmarks.serving import cases as forms
from benchmarks.serving import peers
from benchmarks.serving.cases import (
    Case,
    analogizer_with,
    as_json,
    best_loads,
    cases_of,
    compared,
    measure,
)

_N_EXPLAINED = 100


def run(options: Options) -> Iterator[Record]:
    data = next(datasets.available(["digits" if options.quick else "pendigits|digits"], options))
    data = data.standardised()
    knn = cases_of("knn", data, KNeighborsClassifier(), algorithm="knn")
    calibrated = CalibratedClassifierCV(SVC(), ensemble=False)
    chosen = knn + cases_of("probability", data, calibrated, probability=True)
    if not options.quick:
        chosen += cases_of("linear", data, SVC(kernel="linear"), kernel="linear")
    with tempfile.TemporaryDirectory() as name:
        peers.store_models(Path(name), {case.model: case.reference for case in chosen})
        flask = best_loads(peers.plain_apps(Path(name)), chosen, forms.plain_arrays, options)
    with analogizer_with(chosen) as server, server.client() as client:
        for case, plain in zip(chosen, flask, strict=True):
            ours = measure(server.url, case, forms.arrays, options)
            yield compared(targets.no_slower("HTTP, other models"), case, ours, Flask=plain)
        for case in chosen[1:4:2]:
            yield from _other_routes(client, case)


def _other_routes(client: httpx.Client, case: Case) -> Iterator[Figure]:
    """Each reply must be what the exported model gives in Python, which `model` checks."""
    url, rows = f"/api/v1/models/{case.model}", case.rows[:_N_EXPLAINED]
    table = {"rows": case.data.X_test, "labels": case.data.y_test}
    with tempfile.TemporaryDirectory() as folder:
        seconds, exported = best_time(partial(client.get, f"{url}/export"))
        (path := Path(folder, "model")).write_bytes(exported.raise_for_status().content)
        model = load_model(path)
        yield Figure("HTTP, export", f"{case.model}, {len(exported.content):,} bytes", seconds)

        def timed(work: str, ask: Callable[[], httpx.Response], field: str, own: Any) -> Figure:
            seconds, reply = best_time(ask)
            if as_json(reply.raise_for_status().json()[field]) != as_json(own):
                raise WrongAnswer(f"{work} over HTTP differs from Python, for {case.model}.")
            return Figure(f"HTTP, {work}", f"{case.model}, {case.data.title}", seconds)

        explain = partial(client.post, f"{url}/explain", content=as_json({"rows": rows}))
        explanations = model.explain(rows)["explanations"]
        yield timed(f"explain {len(rows)} rows", explain, "explanations", explanations)
        evaluate = partial(client.post, f"{url}/evaluate", content=as_json({"data": table}))
        accuracy = model.evaluate(table)["accuracy"]
        yield timed(f"evaluate {len(table['rows']):,} rows", evaluate, "accuracy", accuracy)
        boundary = partial(client.get, f"{url}/boundary")
        yield timed("boundary, 64 × 64", boundary, "labels", model.boundary()["labels"])
        listing = partial(client.get, f"{url}/support-vectors?limit=1000")
        yield timed("listing of 1,000", listing, "items", model.support_vectors(0, 1_000)[0])

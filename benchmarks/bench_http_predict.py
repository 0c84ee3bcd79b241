"""Predictions over HTTP at 16 connections, beside MLServer and a plain Flask app.

We and the plain app answer with labels and decision values; MLServer gives only labels.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import targets
from benchmarks.measuring import Comparison, Figure, Record
from benchmarks.options import Options
from benchmarks.serving import cases as forms
from benchmarks.serving import peers
from benchmarks.serving.cases import Case, analogizer_with, best_loads, cases, measure
from benchmarks.serving.load import Load

_OTHER_FORMS = {"HTTP, named columns": forms.named_columns, "HTTP, CSV": forms.csv}


def run(options: Options) -> Iterator[Record]:
    chosen = cases(options)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers.store_models(folder, {case.model: case.reference for case in chosen})
        flask = best_loads(peers.plain_apps(folder), chosen, forms.plain_arrays, options)
        mlserver = best_loads(peers.mlservers(folder), chosen, forms.v2_json, options)
    with analogizer_with(chosen) as server:
        for case, plain, served in zip(chosen, flask, mlserver, strict=True):
            ours = measure(server.url, case, forms.arrays, options)
            if len(case.rows) == 1:
                yield _compared(targets.HTTP_ROW_MLSERVER, case, ours, MLServer=served)
                yield _compared(targets.HTTP_ROW_FLASK, case, ours, Flask=plain)
            else:
                yield _compared(targets.HTTP_BATCH, case, ours, MLServer=served, Flask=plain)
            for topic, form in _OTHER_FORMS.items():
                load = measure(server.url, case, form, replace(options, quick=True))
                yield Figure(topic, case.title, load.rate, "req/s", note=str(load))


def _compared(target: targets.Target, case: Case, ours: Load, **theirs: Load) -> Comparison:
    note = "; ".join(f"{name} {load}" for name, load in {"ours": ours, **theirs}.items())
    rates = {name: load.rate for name, load in theirs.items()}
    return Comparison(target, case.title, ours.rate, rates, "req/s", note)

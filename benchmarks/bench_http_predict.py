"""Predictions over HTTP at 16 connections, beside MLServer and a plain Flask app.

We and the plain app answer with labels and decision values; MLServer gives only labels.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import drawn, targets
from benchmarks.measuring import Comparison, Record
from benchmarks.options import Options
from benchmarks.serving import cases as forms
from benchmarks.serving import peers
from benchmarks.serving.cases import (
    Case,
    analogizer_with,
    best_loads,
    cases,
    cases_of,
    compared,
    measure,
)

SETS = ("cancer", "digits", "satimage|many-class")
N_DRAWN, _DRAWN_ROWS = 3, 2_000
# The peers are still sent arrays, which suit them best.
_OTHER_FORMS = {"HTTP, named columns": forms.named_columns, "HTTP, CSV": forms.csv}


def run(options: Options) -> Iterator[Record]:
    yield from _comparisons(cases(["digits"] if options.quick else SETS, options), options)
    if not options.quick:
        tables = enumerate(drawn.tables(options.seed, N_DRAWN))
        chosen = [case for n, t in tables for case in cases_of(f"drawn-{n}", t.head(_DRAWN_ROWS))]
        yield from map(drawn.judged_apart, _comparisons(chosen, options))


def _comparisons(chosen: list[Case], options: Options) -> Iterator[Comparison]:
    # Each peer has the better of two set-ups, and we the better of a run before them and after.
    with analogizer_with(chosen) as server:
        earlier = [measure(server.url, case, forms.arrays, options) for case in chosen]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers.store_models(folder, {case.model: case.reference for case in chosen})
        flask = best_loads(peers.plain_apps(folder), chosen, forms.plain_arrays, options)
        mlserver = best_loads(peers.mlservers(folder), chosen, forms.v2_json, options)
    with analogizer_with(chosen) as server:
        for case, first, plain, served in zip(chosen, earlier, flask, mlserver, strict=True):
            ours = max(
                first, measure(server.url, case, forms.arrays, options), key=lambda load: load.rate
            )
            if len(case.rows) == 1:
                yield compared(targets.HTTP_ROW_MLSERVER, case, ours, MLServer=served)
                yield compared(targets.HTTP_ROW_FLASK, case, ours, Flask=plain)
            else:
                yield compared(targets.HTTP_BATCH, case, ours, MLServer=served, Flask=plain)
            for work, form in _OTHER_FORMS.items():
                load = measure(server.url, case, form, replace(options, quick=True))
                yield compared(targets.no_slower(work), case, load, MLServer=served, Flask=plain)

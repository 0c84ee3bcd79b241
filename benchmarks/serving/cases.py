"""A fitted model on a running server, and the ways to ask it about rows.

A form is a function from (a server's URL, a case) to a `Call`. To time another form, open
`analogizer_with(cases(…))` and pass the form to `measure`.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from sklearn.svm import SVC

from analogizer.learner import Floats
from benchmarks import datasets
from benchmarks.measuring import Comparison, WrongAnswer, same_labels
from benchmarks.options import Options
from benchmarks.serving.load import Call, Load, drive
from benchmarks.serving.peers import Running
from benchmarks.targets import Target
from tests.harness import Server

CONNECTIONS = 16
C = 10


@dataclass(frozen=True)
class Case:
    """Rows to predict with the model that `fields` fit. `reference` is scikit-learn's own."""

    model: str
    data: datasets.Dataset
    fields: dict[str, Any]
    reference: Any
    rows: Floats

    @property
    def columns(self) -> list[str]:
        return column_names(self.data)

    @property
    def title(self) -> str:
        return f"{self.model}, {len(self.rows):,}×{self.rows.shape[1]}"


Form = Callable[[str, Case], Call]


def cases_of(
    model: str, data: datasets.Dataset, estimator: Any = None, **fields: Any
) -> list[Case]:
    """One row and 1,000 rows, by default for an RBF SVM."""
    reference = (estimator or SVC(C=C)).fit(data.X, data.y)
    batch = np.resize(data.X_test, (1_000, data.X.shape[1]))
    one = batch[_is_clear(reference, batch)][:1]
    return [Case(model, data, fields or {"C": C}, reference, rows) for rows in (one, batch)]


def cases(names: Iterable[str], options: Options) -> list[Case]:
    sets = datasets.available(names, options)
    return [case for data in sets for case in cases_of(data.name, data)]


def column_names(data: datasets.Dataset) -> list[str]:
    return [f"x{position}" for position in range(data.X.shape[1])]


def as_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def upload(server: Server, name: str, data: datasets.Dataset) -> None:
    table = {"rows": data.X, "labels": data.y, "columns": column_names(data)}
    with server.client() as client:
        client.put(f"/api/v1/datasets/{name}", content=as_json(table)).raise_for_status()


@contextmanager
def analogizer_with(cases: Iterable[Case]) -> Iterator[Server]:
    """`analogizer serve` with its default settings, request log included, and the cases' models."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, workers=None, log_level=None) as server,
        server.client() as client,
    ):
        for name, case in {case.model: case for case in cases}.items():
            upload(server, name, case.data)
            fit = {"dataset": name, "scale": "none", **case.fields}
            client.post(f"/api/v1/models/{name}/fit?wait=100", json=fit).raise_for_status()
        yield server


def start_seconds(server: Server, repeats: int = 3) -> float:
    """The median time until a stopped server is ready."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        with server:
            times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(url: str, case: Case, form: Form, options: Options, batch_seconds: int = 2) -> Load:
    """Check the labels against scikit-learn's, and then time the call."""
    call, clear = form(url, case), _is_clear(case.reference, case.rows)
    labels, expected = np.asarray(call.labels(), int), case.reference.predict(case.rows)
    if not same_labels(0.99)(labels[clear], expected[clear]):
        raise WrongAnswer(f"{call.url} differs from scikit-learn on {case.title}.")
    seconds = batch_seconds // 2 if options.quick else batch_seconds
    return drive(call, CONNECTIONS, 1 if len(case.rows) == 1 else seconds)


def _is_clear(model: Any, rows: Floats) -> Any:
    """The rows with no tied vote, nor a near one in probability: contenders differ on those."""
    if hasattr(model, "predict_proba"):
        shares = np.sort(model.predict_proba(rows))
        return shares[:, -1] > shares[:, -2] + 0.15
    if len(model.classes_) == 2:
        return np.ones(len(rows), bool)
    votes = np.sort(model.decision_function(rows).round())
    return votes[:, -1] > votes[:, -2]


def best_loads(
    setups: Iterable[Running], chosen: list[Case], form: Form, options: Options
) -> list[Load]:
    """Each case's load under whichever of a peer's setups serves it fastest."""
    runs = []
    for setup in setups:
        with setup as url:
            # Requests under way at the end are not counted, so slow ones need a longer run.
            runs.append([measure(url, case, form, options, batch_seconds=4) for case in chosen])
    return [max(loads, key=lambda load: load.rate) for loads in zip(*runs, strict=True)]


def compared(target: Target, case: Case, ours: Load, **theirs: Load) -> Comparison:
    note = "; ".join(f"{name} {load}" for name, load in {"ours": ours, **theirs}.items())
    rates = {name: load.rate for name, load in theirs.items()}
    return Comparison(target, case.title, ours.rate, rates, "req/s", note)


def _labels(reply: Any) -> Sequence[int]:
    return reply.json()["labels"]


def _predict_url(url: str, case: Case) -> str:
    return f"{url}/api/v1/models/{case.model}/predict"


def arrays(url: str, case: Case) -> Call:
    return Call(_predict_url(url, case), as_json({"rows": case.rows}), _labels)


def named_columns(url: str, case: Case) -> Call:
    rows = [dict(zip(case.columns, row, strict=True)) for row in case.rows.tolist()]
    return Call(_predict_url(url, case), as_json({"rows": rows}), _labels)


def csv(url: str, case: Case) -> Call:
    lines = [",".join(map(str, row)) for row in [case.columns, *case.rows.tolist()]]
    body = "\n".join(lines).encode()
    return Call(_predict_url(url, case), body, _labels, {"Content-Type": "text/csv"})


def plain_arrays(url: str, case: Case) -> Call:
    return Call(f"{url}/{case.model}", as_json({"rows": case.rows}), _labels)


def v2_json(url: str, case: Case) -> Call:
    tensor = {"name": "x", "datatype": "FP64", "shape": case.rows.shape, "data": case.rows.ravel()}
    return Call(
        f"{url}/v2/models/{case.model}/infer",
        as_json({"inputs": [tensor]}),
        lambda reply: reply.json()["outputs"][0]["data"],
    )

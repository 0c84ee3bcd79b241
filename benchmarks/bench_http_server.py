"""How soon the server is ready, how soon a small fit returns, and what a long one costs others."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets, targets
from benchmarks.measuring import Figure, Record, WrongAnswer
from benchmarks.options import Options
from benchmarks.serving.cases import (
    CONNECTIONS,
    Case,
    analogizer_with,
    arrays,
    cases,
    start_seconds,
    upload,
)
from benchmarks.serving.load import drive
from tests.harness import Server, wait_until

IRIS_FIT_SECONDS = 0.5
P99_DURING_FIT_OVER_IDLE = 3


def run(options: Options) -> Iterator[Record]:
    case = cases(["digits"], options)[0]
    with analogizer_with([case]) as server:
        yield _iris_fit(server, options)
        yield from _during_a_fit(server, case, 1 if options.quick else 3)
        server.stop()
        seconds = start_seconds(server)
        yield Figure("Start", "until ready", seconds, at_most=targets.START_SECONDS)
    if not options.quick:
        yield _first_start()


def _first_start() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        empty_cache = {"NUMBA_CACHE_DIR": str(Path(folder, "numba"))}
        seconds = start_seconds(Server(folder, workers=None, env=empty_cache), repeats=1)
    return Figure("Start", "first, compiling", seconds, at_most=targets.FIRST_START_SECONDS)


def _iris_fit(server: Server, options: Options) -> Figure:
    upload(server, "iris", datasets.load("iris", options))
    times = []
    with server.client() as client:
        for _ in range(9):
            started = time.perf_counter()
            reply = client.post("/api/v1/models/iris/fit", json={"dataset": "iris"})
            times.append(time.perf_counter() - started)
            if reply.status_code != 201:
                raise WrongAnswer(f"The fit of iris answered {reply.status_code}.")
    note = f"slowest of {len(times)}: {max(times):.2f} s"
    return Figure("HTTP, fit", "iris", statistics.median(times), "s", IRIS_FIT_SECONDS, note)


def _during_a_fit(server: Server, case: Case, seconds: int) -> Iterator[Figure]:
    call = arrays(server.url, case)
    upload(server, "long", datasets.generated(60_000, 30, noise=0.4))
    idle = {n: drive(call, n, seconds) for n in (1, CONNECTIONS)}
    with server.client() as client:
        fit = {"dataset": "long", "C": 1000, "cv": 20}
        job = client.post("/api/v1/models/long/fit?wait=0", json=fit).headers["Location"]
        wait_until(lambda: client.get(job).json()["state"] == "running")
        busy = {n: drive(call, n, seconds) for n in idle}
        if client.get(job).json()["state"] != "running":
            raise WrongAnswer("The long fit ended before the measurement did.")
        client.post(f"{job}/cancel").raise_for_status()
    for n, load in busy.items():
        yield Figure(
            "HTTP, p99 in a fit over idle",
            f"one row, {n} connection{'s' * (n > 1)}",
            load.p99 / idle[n].p99,
            "×",
            P99_DURING_FIT_OVER_IDLE,
            f"idle {idle[n]}; in a fit {load}",
        )

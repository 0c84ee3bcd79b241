"""Serving with 1,000 stored models, beside the same server with one."""

import statistics
from collections.abc import Iterator, Sequence

import httpx

from benchmarks import targets
from benchmarks.measuring import Figure, Record, WrongAnswer, best_time
from benchmarks.options import Options
from benchmarks.serving.cases import Case, analogizer_with, as_json, cases, start_seconds
from tests.harness import Server

TOPIC = "Many models"
SMALL_CACHE_BYTES = 16 << 20


def run(options: Options) -> Iterator[Record]:
    case = cases(["digits"], options)[0]
    count = 50 if options.quick else 1_000
    names = [f"model-{number}" for number in range(count)]
    with analogizer_with([case]) as server:
        with server.client() as client:
            _predictions(client, case, [case.model])
            yield _latency("1 stored", _predictions(client, case, [case.model] * count))
            yield _latency("import", _imports(client, case, names))
            seconds, _ = best_time(
                lambda: client.get("/api/v1/models?limit=1000").raise_for_status()
            )
            yield Figure(TOPIC, f"list {count:,}", seconds)

        server.stop()
        seconds = start_seconds(server)
        yield Figure(TOPIC, f"start with {count:,}", seconds, at_most=targets.START_SECONDS)
        yield from _in_turn(server.start(), case, names)

        server.settings["model_cache_bytes"] = SMALL_CACHE_BYTES
        with server.restart().client() as client:
            times = _predictions(client, case, names * 2)
        yield _latency(f"{count:,} in turn, 16 MiB cache", times)


def _in_turn(server: Server, case: Case, names: list[str]) -> Iterator[Figure]:
    """One connection stays with one worker, so its first pass loads every model."""
    with server.client() as client:
        _predictions(client, case, [case.model])
        before = _resident_bytes(server)
        yield _latency(f"{len(names):,} in turn, first use", _predictions(client, case, names))
        yield _latency(f"{len(names):,} in turn, loaded", _predictions(client, case, names))
        each = (_resident_bytes(server) - before) / len(names)
    yield Figure(TOPIC, "memory for each loaded model", each, "bytes")


def _imports(client: httpx.Client, case: Case, names: Sequence[str]) -> list[float]:
    model_file = client.get(f"/api/v1/models/{case.model}/export").content
    replies = (client.post(f"/api/v1/models/{name}/import", content=model_file) for name in names)
    return [reply.raise_for_status().elapsed.total_seconds() for reply in replies]


def _predictions(client: httpx.Client, case: Case, names: Sequence[str]) -> list[float]:
    body, labels = as_json({"rows": case.rows}), case.reference.predict(case.rows).tolist()
    times = []
    for name in names:
        reply = client.post(f"/api/v1/models/{name}/predict", content=body).raise_for_status()
        if (reply.json()["model"], reply.json()["labels"]) != (name, labels):
            raise WrongAnswer(f"{name} differs from scikit-learn on {case.title}.")
        times.append(reply.elapsed.total_seconds())
    return times


def _latency(case: str, times: list[float]) -> Figure:
    p99 = statistics.quantiles(times, n=100)[-1]
    note = f"median, with the Python client's time; p99 {p99 * 1e3:.2f} ms"
    return Figure(TOPIC, case, statistics.median(times), note=note)


def _resident_bytes(server: Server) -> int:
    return sum(process.memory_info().rss for process in server.family())

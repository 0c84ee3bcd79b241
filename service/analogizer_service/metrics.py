"""Prometheus metrics, summed over the workers. No label takes its values from a client.

PROMETHEUS_MULTIPROC_DIR must be set before this module is imported; `serve` does so.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)
_MOST_MODELS = 200

_requests = Counter(
    "analogizer_requests", "Requests answered.", ["method", "route", "status"], registry=None
)
_latency = Histogram(
    "analogizer_request_seconds",
    "Time from a request's headers to its reply.",
    ["method", "route"],
    buckets=_SECONDS,
    registry=None,
)
_rows = Counter("analogizer_predicted_rows", "Rows predicted.", ["model"], registry=None)
_rows_of: dict[str, Counter] = {}


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    counter, histogram = _series(method, route, status)
    counter.inc()
    histogram.observe(seconds)


def count_rows(model: str, n_rows: int) -> None:
    if model not in _rows_of:
        model = model if len(_rows_of) < _MOST_MODELS else "(other)"
        _rows_of[model] = _rows.labels(model)
    _rows_of[model].inc(n_rows)


def exposition(census: Mapping[str, int] | None) -> bytes:
    """`census` counts the jobs and trainers, if the database answered."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    registry.register(_Census(census))
    return generate_latest(registry)


@dataclass(eq=False)
class _Census:
    counts: Mapping[str, int] | None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts = self.counts
        yield GaugeMetricFamily("analogizer_store_up", "The database answers.", counts is not None)
        if counts is not None:
            yield GaugeMetricFamily("analogizer_trainers", "Live trainers.", counts["trainers"])
            jobs = GaugeMetricFamily("analogizer_jobs", "Unfinished fits.", labels=["state"])
            for state in ("queued", "running"):
                jobs.add_metric([state], counts[state])
            yield jobs


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _latency.labels(method, route)

"""Fitting: queue the job, and wait a while for it."""

from contextlib import nullcontext, suppress
from typing import Any

from flask import Blueprint, Response, request
from pydantic import Field

from analogizer.errors import InvalidInput, InvalidTable, NotConverged, NotSeparable, Stopped
from analogizer.fields import FitFields
from analogizer.spec import FitSpec, inherit
from analogizer.training.checks import check_fit
from analogizer_service.api.body import parse_json, read_body
from analogizer_service.api.context import services, working
from analogizer_service.api.journal import note
from analogizer_service.api.problems import restored
from analogizer_service.api.replies import JSON, json_reply
from analogizer_service.api.routing import PREFIX, REF, route
from analogizer_service.api.schemas import Payload, Source
from analogizer_service.api.validation import validate
from analogizer_service.errors import (
    Busy,
    DiskFull,
    Interrupted,
    NotFound,
    OutOfMemory,
    QueueFull,
    StoreUnreachable,
)
from analogizer_service.store.records import DatasetPin, Job, Version
from analogizer_service.store.revision import load_table

blueprint = Blueprint("fits", __name__, url_prefix=f"{PREFIX}/models")

# A larger table is left for the trainer to load and check, to spare the web worker.
_MOST_CELLS_CHECKED_HERE = 2_000_000
_SMALL_BODY_BYTES = 1 << 16
_FAILURES = [InvalidTable, NotConverged, NotSeparable, OutOfMemory, Interrupted, Stopped]


class FitRequest(FitFields, Source):
    """What to fit, and on which rows. A field that does not apply to the algorithm is refused."""

    base: str | None = Field(
        None,
        alias="from",
        pattern=f"^{REF}$",
        description="A version whose settings and dataset are the defaults here.",
    )
    promote: bool = Field(True, description="Make the finished version `live`.")


class FitQuery(Payload):
    wait: float = Field(30, ge=0, le=3600, description="Seconds to wait for the fit.")


@route(
    blueprint,
    "POST",
    "/<name>/fit",
    summary="Fit a new version",
    query=FitQuery,
    accepts={JSON: FitRequest},
    replies={201: Version, 202: Job},
    errors=[NotFound, *_FAILURES, QueueFull, Busy, DiskFull],
    example={"dataset": "points", "kernel": "rbf", "C": 10},
)
def fit(name: str, query: FitQuery) -> Response:
    """Answers 201 with the version if the fit ends within `wait`, else 202 with its job."""
    is_upload = request.content_length is None or request.content_length > _SMALL_BODY_BYTES
    with working() if is_upload else nullcontext():
        job = _submit(name)
    note(model=name, job=job["id"])
    job = _awaited(job, query.wait)
    if error := job["error"]:
        raise restored(error["code"], error["detail"], error["errors"])
    if job["state"] == "succeeded":
        ref = f"{name}@{job['version']}"
        # The fit stands even if a later one has already pruned its version, or the store is away.
        with suppress(NotFound, StoreUnreachable):
            return _located(services().store.models.get(ref), 201, f"models/{ref}")
    return _located(job, 202, f"jobs/{job['id']}")


def _submit(name: str) -> Job:
    context = services()
    body = validate(FitRequest, parse_json(read_body(context.settings.max_body_bytes)))
    spec = inherit({} if body.base is None else _take_defaults(body, body.base), body.given())
    body.require_one()
    datasets = context.store.datasets
    pin = (
        datasets.stash(body.data, body.label)
        if body.dataset is None
        else datasets.pin(body.dataset)
    )
    _check_if_small(pin, body.label, spec)
    return context.jobs.submit(name, spec, pin, body.label, body.promote)


def _take_defaults(body: FitRequest, ref: str) -> dict[str, Any]:
    """Fill in the dataset and label from the version `ref`, and return its other settings."""
    store = services().store
    base = store.cache.get(ref)
    version = store.models.get(f"{base.name}@{base.version}")
    if body.dataset is None and body.data is None:
        if version["dataset"] is None:
            raise InvalidInput(
                f"{ref!r} was imported or fitted on inline data, so it has no dataset to use "
                "again. Add 'dataset' or 'data'.",
                loc=["dataset"],
            )
        body.dataset = version["dataset"]["name"]
    if body.label is None and base.model.kept.label in _possible_labels(body):
        body.label = base.model.kept.label
    return base.model.request


def _possible_labels(source: Source) -> list[Any]:
    """A dataset's other columns, or those of inline data that does not give its own label."""
    if source.dataset is not None:
        return [each["name"] for each in services().store.datasets.get(source.dataset)["columns"]]
    match source.data:
        case {"label": str()} | {"labels": list()}:
            return []
        case {"columns": list(names)} | {"rows": [dict(names), *_]} | [dict(names), *_]:
            return list(names)
    return []


def _check_if_small(pin: DatasetPin, label: str | None, spec: FitSpec) -> None:
    if pin["n_cells"] <= _MOST_CELLS_CHECKED_HERE:
        context = services()
        table = load_table(context.store.blobs.files, pin, label, context.limits)
        check_fit(table, spec, context.limits)


def _awaited(job: Job, seconds: float) -> Job:
    context = services()
    if not context.waiting_places.acquire(blocking=False):
        return job
    try:
        return context.jobs.wait(job, seconds, context.stopping)
    finally:
        context.waiting_places.release()


def _located(value: Any, status: int, path: str) -> Response:
    response = json_reply(value, status)
    response.headers["Location"] = f"{PREFIX}/{path}"
    return response

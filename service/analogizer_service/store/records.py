"""What the store answers with: plain values, ready to become JSON."""

from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

# pydantic, which documents these, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from analogizer.replies import ModelSummary

Item = TypeVar("Item")

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    total: int


class DatasetRevision(TypedDict):
    name: str
    revision: int


class DatasetPin(TypedDict):
    """Names a revision's files for a job. Inline data has no name or revision."""

    name: str | None
    revision: int | None
    keys: list[str]
    n_rows: int
    n_cells: int


class Version(ModelSummary):
    """One trained model. `dataset` is null if it was fitted on inline data or imported."""

    name: str
    version: int
    aliases: list[str]
    dataset: DatasetRevision | None
    created_at: str


class ModelEntry(TypedDict):
    """A model's name and what its aliases point at. `version` is the live one, if any."""

    name: str
    version: int | None
    aliases: dict[str, int]
    latest_version: int
    n_versions: int
    updated_at: str


class Alias(TypedDict):
    name: str
    alias: str
    version: int


class JobFault(TypedDict):
    loc: list[str | int]
    message: str


class JobError(TypedDict):
    code: str
    detail: str
    errors: list[JobFault]


class Job(TypedDict):
    """One fit. `progress` runs from 0 to 1, and `version` is set once it has succeeded."""

    id: str
    state: JobState
    progress: float
    model: str
    version: int | None
    error: JobError | None
    created_at: str
    started_at: str | None
    finished_at: str | None


def timestamp(seconds: float) -> str:
    """RFC 3339, in UTC."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

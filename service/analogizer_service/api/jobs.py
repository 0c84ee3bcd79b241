"""Jobs: the fits that are queued, running or over."""

from flask import Blueprint
from pydantic import Field

from analogizer_service.api.context import services
from analogizer_service.api.routing import PREFIX, route
from analogizer_service.api.schemas import Paging
from analogizer_service.errors import Conflict, DiskFull, NotFound
from analogizer_service.store.records import Job, JobState, Page

blueprint = Blueprint("jobs", __name__, url_prefix=f"{PREFIX}/jobs")


class JobsQuery(Paging):
    state: JobState | None = Field(None, description="Only the jobs in this state.")
    model: str | None = Field(None, description="Only the jobs of this model.")


@route(
    blueprint,
    "GET",
    "",
    summary="List jobs, newest first",
    query=JobsQuery,
    replies={200: Page[Job]},
)
def list_jobs(query: JobsQuery) -> Page[Job]:
    return services().jobs.list(query.offset, query.limit, query.state, query.model)


@route(blueprint, "GET", "/<id>", summary="Get a job", replies={200: Job}, errors=[NotFound])
def get_job(id: str) -> Job:
    return services().jobs.get(id)


@route(
    blueprint,
    "POST",
    "/<id>/cancel",
    summary="Cancel a job that is queued or running",
    replies={200: Job},
    errors=[NotFound, Conflict, DiskFull],
)
def cancel_job(id: str) -> Job:
    return services().jobs.cancel(id)

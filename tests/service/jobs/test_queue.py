"""The queue with no trainer behind it."""

import threading
from contextlib import closing

import pytest

from analogizer.spec import inherit
from analogizer_service.errors import Conflict, NotFound, QueueFull
from analogizer_service.jobs.queue import Jobs
from analogizer_service.settings import Settings
from analogizer_service.store import Store, migrate
from tests.fits import answering


@pytest.fixture
def store(tmp_path):
    migrate(Settings(data_dir=tmp_path))
    with closing(Store(Settings(data_dir=tmp_path))) as opened:
        yield opened


@pytest.fixture
def jobs(store):
    return Jobs(store, Settings(max_queued_jobs=2))


@pytest.fixture
def submit(store, jobs):
    pin = store.datasets.stash(answering("a"))
    return lambda name="m", **changes: jobs.submit(name, inherit({}, {}), pin | changes)["id"]


def test_a_full_queue_refuses_until_a_job_leaves_it(jobs, submit):
    first, _ = submit(), submit()
    with pytest.raises(QueueFull, match="2 fits"):
        submit()
    assert jobs.cancel(first)["state"] == jobs.cancel(first)["state"] == "cancelled"
    submit()
    assert jobs.census() == {"queued": 2, "running": 0, "trainers": 0}


def test_jobs_are_listed_newest_first_and_can_be_filtered(jobs, submit):
    first, second = submit("a"), submit("b")
    jobs.cancel(first)

    def ids(**filters):
        return [job["id"] for job in jobs.list(**filters)["items"]]

    assert ids() == [second, first]
    assert ids(state="queued") == ids(model="b") == ids(limit=1) == [second]
    assert ids(model="b\0") == ids(offset=2**70) == []


def test_waiting_gives_up_with_the_job_as_it_stands(jobs, submit):
    job, stopping = jobs.get(submit()), threading.Event()
    assert jobs.wait(job, 0.05, stopping)["state"] == "queued"
    stopping.set()
    assert jobs.wait(job, 3600, stopping)["state"] == "queued"


def test_a_job_whose_data_is_gone_is_not_queued(jobs, submit):
    with pytest.raises(Conflict):
        submit(keys=["swept.blob"])
    assert jobs.list()["total"] == 0


@pytest.mark.parametrize("job_id", ["unknown", "a\0", ""])
def test_an_unknown_job_is_not_found(jobs, job_id):
    with pytest.raises(NotFound):
        jobs.cancel(job_id)

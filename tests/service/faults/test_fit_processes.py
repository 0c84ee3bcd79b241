"""What becomes of a fit, and of its neighbours, when something goes wrong with its process."""

import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from analogizer_service.jobs.attempt import MOST_INTERRUPTIONS
from tests.fits import (
    V1,
    answer,
    answering,
    ask,
    cancel,
    ended,
    fit,
    fit_processes,
    job_when,
    noise,
    nursery,
    reply,
    slow_request,
    submit,
    under_way,
)
from tests.harness import Server, is_running, unique, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"fits_at_once": 1, "fit_memory_bytes": 600 << 20, "sweep_after_seconds": 1}
    with Server(tmp_path_factory.mktemp("fits"), workers=1, **settings) as running:
        yield running


@pytest.fixture
def api(server):
    with server.client() as client:
        yield client


@pytest.fixture
def long_fit(server, api):
    """The id and process of a fit that fills the trainer's one place for large fits."""
    job_id = submit(api, "long", slow_request())
    job_when(api, job_id, under_way)
    [process] = fit_processes(server)
    yield job_id, process
    api.post(f"{V1}/jobs/{job_id}/cancel")
    wait_until(lambda: not fit_processes(server))


def large(label):
    """A table that is quick to fit, and has rows enough to queue behind `long_fit`."""
    return {field: values * 1500 for field, values in answering(label).items()}


@contextmanager
def catalogue(server):
    with closing(sqlite3.connect(server.data_dir / "catalogue.db", 30)) as database, database:
        database.execute("PRAGMA foreign_keys = ON")
        yield database


def test_cancel_ends_the_process_and_starts_no_other(server, api, long_fit):
    job_id, process = long_fit
    others = {member.pid for member in server.family()} - {process.pid}
    assert cancel(api, job_id)["state"] == "cancelled"
    wait_until(lambda: not is_running(process), 5)
    assert {member.pid for member in server.family() if is_running(member)} == others
    assert ask(api, "long").status_code == 404


def test_a_small_fit_does_not_wait_for_a_long_one(api, long_fit):
    job_id, process = long_fit
    name = unique()
    fit(api, name)
    assert answer(api, name) == (1, "a")
    assert under_way(reply(api.get(f"{V1}/jobs/{job_id}")))
    assert process.nice() > process.parent().nice()


def test_a_queued_job_keeps_its_revision_whatever_becomes_of_the_dataset(server, api, long_fit):
    name, blobs = unique(), server.data_dir / "blobs"
    table = large("pinned")
    reply(api.put(f"{V1}/datasets/{name}", json=table), 201)
    job_id = submit(api, name, {"dataset": name})
    before = set(blobs.iterdir())
    reply(api.put(f"{V1}/datasets/{name}", json=answering("replaced")), 201)
    replacement = set(blobs.iterdir()) - before
    reply(api.delete(f"{V1}/datasets/{name}"), 204)
    wait_until(lambda: not replacement & set(blobs.iterdir()), what="a sweep")

    cancel(api, long_fit[0])
    assert job_when(api, job_id, ended)["state"] == "succeeded"
    assert answer(api, name) == (1, "pinned")
    assert reply(api.get(f"{V1}/models/{name}"))["dataset"] == {"name": name, "revision": 1}
    assert reply(api.post(f"{V1}/jobs/{job_id}/cancel"), 409)["code"] == "conflict"


@pytest.mark.parametrize(
    "ending",
    ["UPDATE workflow_status SET status = 'SUCCESS'", "DELETE FROM workflow_status"],
    ids=["ended", "dropped just before a crash"],
)
def test_a_job_whose_queue_entry_ended_without_it_is_queued_again(server, api, long_fit, ending):
    table = large("a")
    job_id = submit(api, unique(), {"data": table})
    with catalogue(server) as database:
        assert database.execute(f"{ending} WHERE workflow_uuid = ?", [job_id]).rowcount == 1
    cancel(api, long_fit[0])
    assert job_when(api, job_id, ended)["state"] == "succeeded"


def test_a_fit_whose_version_is_gone_before_the_reply_answers_with_its_job(server, api, long_fit):
    name, table = unique(), large("a")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(api.post, f"{V1}/models/{name}/fit?wait=60", json={"data": table})
        wait_until(lambda: reply(api.get(f"{V1}/jobs?model={name}"))["total"])
        succeed = "UPDATE jobs SET state = 'succeeded', version = 1, finished_at = created_at"
        with catalogue(server) as database:
            database.execute(f"{succeed} WHERE model = ?", [name])
        assert reply(waiting.result(), 202)["state"] == "succeeded"


def test_jobs_that_ended_long_ago_are_forgotten_and_their_versions_kept(server, api, long_fit):
    old, recent = unique(), unique()
    for name in (old, recent):
        fit(api, name)
    with catalogue(server) as database:
        database.execute("UPDATE jobs SET created_at = created_at - 40 * 86400")
        earlier = "UPDATE jobs SET finished_at = finished_at - ? * 86400 WHERE model = ?"
        database.executemany(earlier, [(31, old), (29, recent)])

    def n_jobs(name):
        return reply(api.get(f"{V1}/jobs?model={name}"))["total"]

    wait_until(lambda: not n_jobs(old), what="a sweep")
    assert n_jobs(recent) == 1
    assert under_way(reply(api.get(f"{V1}/jobs/{long_fit[0]}")))
    assert answer(api, old) == (1, "a")


def test_a_fit_that_is_refused_memory_fails_alone(api):
    request = {"data": noise(10_000, 2), "formulation": "kernel_features"}
    problem = reply(api.post(f"{V1}/models/{unique()}/fit?wait=90", json=request), 422)
    assert problem["code"] == "out_of_memory"
    assert fit(api, unique())["version"] == 1


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGABRT])
def test_a_fit_that_dies_for_want_of_memory_fails_alone(api, long_fit, signal_number):
    job_id, process = long_fit
    process.send_signal(signal_number)
    job = job_when(api, job_id, ended)
    assert (job["state"], job["error"]["code"]) == ("failed", "out_of_memory")
    assert fit(api, unique())["version"] == 1


def test_a_fit_that_ignores_its_time_limit_is_killed(server, api):
    job_id = submit(api, unique(), slow_request() | {"time_limit": 3})
    job_when(api, job_id, under_way)
    [process] = fit_processes(server)
    process.suspend()
    assert job_when(api, job_id, ended)["error"]["code"] == "not_converged"
    wait_until(lambda: not is_running(process), 5)


def test_a_fit_that_keeps_losing_its_nursery_starts_again_and_at_last_gives_up(
    server, api, long_fit
):
    job_id, process = long_fit
    killed = set()
    while not ended(job := reply(api.get(f"{V1}/jobs/{job_id}"))):
        if (parent := nursery(server)) and parent.pid not in {*killed, process.pid}:
            killed.add(parent.pid)
            parent.kill()
        time.sleep(0.05)
    assert (job["error"]["code"], len(killed)) == ("interrupted", MOST_INTERRUPTIONS)
    assert not is_running(process)
    assert fit(api, unique())["version"] == 1

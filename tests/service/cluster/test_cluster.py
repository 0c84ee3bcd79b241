"""Two API processes and two trainers, each with a folder of its own, on PostgreSQL and S3."""

import time
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from tests.backends import needs_servers, outage, remote_backend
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
    point,
    predicting,
    reply,
    slow_request,
    submit,
    under_way,
    version_numbers,
)
from tests.harness import Server, Trainer, unique, wait_until

pytestmark = needs_servers


class Cluster(NamedTuple):
    servers: list[Server]
    trainers: list[Trainer]

    def wait_for_trainers(self):
        def all_ready():
            return all(
                f'"pid":{trainer.process.pid},"trainer"' in trainer.log()
                for trainer in self.trainers
            )

        wait_until(all_ready, 120, "the trainers")

    def fitting(self):
        return [trainer for trainer in self.trainers if fit_processes(trainer)]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder, shared = tmp_path_factory.mktemp("cluster"), remote_backend()
    servers = [Server(folder / name, "--no-trainer", workers=1, **shared) for name in "ab"]
    trainers = [Trainer(folder / name, fits_at_once=1, **shared) for name in "cd"]
    with ExitStack() as stack:
        for process in [servers[0], *trainers, servers[1]]:
            stack.enter_context(process)
        yield Cluster(servers, trainers)


@pytest.fixture
def cluster(started):
    for trainer in started.trainers:
        if not trainer.family():
            trainer.start()
    started.wait_for_trainers()
    wait_until(lambda: not started.fitting())
    return started


@pytest.fixture
def apis(cluster):
    with cluster.servers[0].client() as one, cluster.servers[1].client() as other:
        yield one, other


def test_a_model_fitted_through_one_api_answers_through_the_other(apis):
    (one, other), name = apis, unique()
    reply(one.put(f"{V1}/datasets/{name}", json=answering("a")), 201)
    reply(other.post(f"{V1}/models/{name}/fit", json={"dataset": name}), 201)
    assert answer(one, name) == answer(other, name) == (1, "a")


def test_an_alias_change_reaches_both_within_a_second(apis):
    (one, other), name = apis, unique()
    for label in "ab":
        version = fit(one, name, label)["version"]
        assert answer(one, name) == answer(other, f"{name}@{version}") == (version, label)
    reply(point(one, name, "live", 1))
    assert answer(one, name) == (1, "a")
    time.sleep(1)
    assert answer(other, name) == (1, "a")
    reply(other.delete(f"{V1}/models/{name}"), 204)
    wait_until(lambda: ask(one, name).status_code == 404, 5)


def test_jobs_spread_over_the_trainers_and_either_api_can_cancel(cluster, apis):
    one, other = apis
    job_ids = [submit(one, unique(), slow_request()) for _ in cluster.trainers]
    wait_until(lambda: cluster.fitting() == cluster.trainers)
    for job_id in job_ids:
        cancel(other, job_id)
    wait_until(lambda: not cluster.fitting(), 5)


def test_a_paused_trainers_job_is_taken_over_and_it_publishes_nothing_later(cluster, apis):
    api, name = apis[0], unique()
    job_id = submit(api, name, slow_request(4))
    job_when(api, job_id, under_way)
    [paused] = cluster.fitting()
    # Its fit runs on to the end, and then waits to be published.
    paused.family()[0].suspend()
    try:
        assert job_when(api, job_id, ended)["state"] == "succeeded"
    finally:
        paused.family()[0].resume()
    wait_until(lambda: not cluster.fitting())
    assert version_numbers(api, name) == [1]


def test_a_killed_trainers_job_is_finished_by_the_other_as_one_version(cluster, apis):
    api, name = apis[0], unique()
    job_id = submit(api, name, slow_request(4))
    job_when(api, job_id, under_way)
    [victim] = cluster.fitting()
    victim.kill()
    assert not ended(reply(api.get(f"{V1}/jobs/{job_id}")))
    job = job_when(api, job_id, ended)
    assert (job["state"], job["version"]) == ("succeeded", 1)
    assert version_numbers(api, name) == [1]


def test_predictions_and_a_running_fit_go_on_while_postgresql_restarts(cluster, apis):
    (one, other), name, slow = apis, unique(), unique()
    fit(one, name)
    job_id = submit(one, slow, slow_request(4))
    started_at = job_when(one, job_id, under_way)["started_at"]
    with predicting(cluster.servers, name) as outcomes:
        with outage("postgres"):
            assert reply(point(one, name, "next", 1), 503)["code"] == "store_unreachable"
            assert [other.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
            # Longer than a trainer may be silent.
            time.sleep(6)
        assert fit(other, name, promote=False)["version"] == 2
    assert set(outcomes) == {(1, "a")}
    job = job_when(other, job_id, ended)
    assert (job["state"], job["started_at"]) == ("succeeded", started_at)
    assert version_numbers(one, slow) == [1]


def test_predictions_and_a_running_fit_go_on_while_the_file_store_restarts(cluster, apis):
    api, name, slow = apis[0], unique(), unique()
    fit(api, name)
    answer(api, name)
    job_id = submit(api, slow, slow_request(2))
    job_when(api, job_id, under_way)
    [trainer] = cluster.fitting()
    with outage("s3"):
        refusal = api.put(f"{V1}/datasets/{name}", json=answering("a"))
        assert reply(refusal, 503)["code"] == "store_unreachable"
        assert api.get("/readyz").status_code == 503
        assert answer(api, name) == (1, "a")
        wait_until(lambda: "The bucket failed" in trainer.log(), 90, "a try at publishing")
    assert job_when(api, job_id, ended)["state"] == "succeeded"
    assert version_numbers(api, slow) == [1]

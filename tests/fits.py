"""Tables and requests for the tests of storage, jobs and faults."""

import threading
import time
from collections import Counter
from contextlib import contextmanager

import numpy as np
import psutil

from tests.harness import wait_until

V1 = "/api/v1"


def answering(label):
    """A table whose model calls the row [0] `label`, which tells its versions apart."""
    return {"rows": [[0], [1], [10], [11]], "labels": [label, label, "other", "other"]}


def noise(n_rows, n_columns=10):
    random = np.random.default_rng(0)
    return {
        "rows": random.normal(size=(n_rows, n_columns)).round(3).tolist(),
        "labels": random.integers(2, size=n_rows).tolist(),
    }


def slow_request(n_candidates=500):
    """A large fit that takes time in proportion to `n_candidates`: by default, minutes."""
    gammas = np.geomspace(0.05, 0.2, n_candidates).tolist()
    return {"data": noise(4000), "C": 10, "search": {"gamma": gammas}}


def reply(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def fit(api, name, label="a", **fields):
    request = {"data": answering(label), **fields}
    return reply(api.post(f"{V1}/models/{name}/fit?wait=90", json=request), 201)


def submit(api, name, request):
    """Queue a fit and return its job's id."""
    return reply(api.post(f"{V1}/models/{name}/fit?wait=0", json=request), 202)["id"]


def job_when(api, job_id, condition, seconds=120):
    def check():
        job = reply(api.get(f"{V1}/jobs/{job_id}"))
        if condition(job):
            return job
        # Eager polling would take the processor from the fit, which gives way to it.
        time.sleep(0.1)
        return None

    return wait_until(check, seconds, f"job {job_id}")


def under_way(job):
    assert job["state"] in ("queued", "running"), job
    return job["progress"] > 0


def ended(job):
    return job["state"] not in ("queued", "running")


def cancel(api, job_id):
    return reply(api.post(f"{V1}/jobs/{job_id}/cancel"))


def ask(api, ref):
    return api.post(f"{V1}/models/{ref}/predict", json={"rows": [[0]]})


def answer(api, ref):
    """The version that answered for the row [0], and its label."""
    prediction = reply(ask(api, ref))
    return prediction["version"], prediction["labels"][0]


def version_numbers(api, name):
    response = api.get(f"{V1}/models/{name}/versions?limit=10000")
    return [] if response.status_code == 404 else [v["version"] for v in reply(response)["items"]]


def point(api, name, alias, version):
    return api.put(f"{V1}/models/{name}/aliases/{alias}", json={"version": version})


@contextmanager
def predicting(servers, ref):
    """Predict without pause, once for each of `servers`. Yields a count of each outcome."""
    counts, stop = [Counter() for _ in servers], threading.Event()

    def run(server, seen):
        with server.client() as api:
            while not stop.is_set():
                try:
                    seen[answer(api, ref)] += 1
                except Exception as error:
                    seen[repr(error)] += 1
                stop.wait(0.002)

    threads = [
        threading.Thread(target=run, args=pair) for pair in zip(servers, counts, strict=True)
    ]
    outcomes = Counter()
    for thread in threads:
        thread.start()
    try:
        wait_until(lambda: all(counts), what="a first prediction")
        yield outcomes
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        outcomes.update(sum(counts, Counter()))


def fit_processes(process):
    """The processes under a server or trainer that are running a fit."""
    family = [member for member in process.family() if _is_fitting_side(member)]
    pids = {member.pid for member in family}
    return [member for member in family if member.info["ppid"] in pids]


def nursery(process):
    return next(filter(_is_fitting_side, process.family()), None)


def _is_fitting_side(member):
    try:
        member.info = member.as_dict(["cmdline", "ppid"])
    except psutil.NoSuchProcess:
        return False
    return "analogizer_service.jobs.nursery" in (member.info["cmdline"] or ())

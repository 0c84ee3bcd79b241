"""Clients that write until the server dies, and then know what it may and may not show."""

import httpx

from tests.fits import V1, answer, answering, ended, job_when, point, reply, version_numbers


class Writer:
    """Tracks the acknowledged state, and the one that the request in flight would make."""

    def __init__(self, random):
        self.random = random
        self.state = self.pending = None
        self.acknowledged = 0

    def write_until_killed(self, server):
        with server.client() as api:
            try:
                while True:
                    self.pending, send = self.plan(api)
                    response = send()
                    assert response.is_success, response.text
                    self.state = self.pending
                    self.acknowledged += 1
            except httpx.TransportError:
                return

    def check(self, api):
        found = self.observe(api)
        assert found in (self.state, self.pending), f"{found} after {self.state}, {self.pending}"
        self.state = self.pending = found


class Uploader(Writer):
    """Its state is the dataset's batches of rows, each a (mark, length), or None."""

    path = f"{V1}/datasets/uploaded"

    def plan(self, api):
        batch = (self.random.randrange(10**6), self.random.choice([2, 50, 1500]))
        text = "mark,step,y\n" + "".join(f"{batch[0]},{i},{i % 2}\n" for i in range(batch[1]))
        if self.state is None or len(self.state) > 4 or self.random.random() < 0.3:
            return [batch], lambda: api.put(f"{self.path}?label=y", content=text)
        if self.random.random() < 0.3:
            return None, lambda: api.delete(self.path)
        return [*self.state, batch], lambda: api.post(f"{self.path}/rows", content=text)

    def observe(self, api):
        if (response := api.get(f"{self.path}/rows?limit=10000")).status_code == 404:
            return None
        rows, batches = reply(response)["items"], []
        assert reply(api.get(self.path))["n_rows"] == len(rows)
        for mark, step in (item["row"] for item in rows):
            assert step == 0 or batches.pop() == (mark, step)
            batches.append((mark, step + 1))
        return batches


class Promoter(Writer):
    """Its state is the versions and the aliases. `last` is the highest number ever seen."""

    path = f"{V1}/models/promoted"

    def __init__(self, random, model_file):
        super().__init__(random)
        self.model_file, self.last = model_file, 0
        self.state = self.pending = ([], {})

    def plan(self, api):
        versions, aliases = self.state
        self.last = max([self.last, *versions])
        choice, version = self.random.random(), self.random.choice(versions or [None])
        if choice < 0.3 or version is None:
            added = ([*versions, self.last + 1], aliases | {"live": self.last + 1})
            return added, lambda: api.post(f"{self.path}/import", content=self.model_file)
        if choice < 0.35:
            return ([], {}), lambda: api.delete(self.path)
        if choice < 0.7 and version not in aliases.values():
            left = [number for number in versions if number != version]
            return (left, aliases), lambda: api.delete(f"{self.path}@{version}")
        alias = self.random.choice(["live", "next"])
        return (versions, aliases | {alias: version}), lambda: point(
            api, "promoted", alias, version
        )

    def observe(self, api):
        versions = version_numbers(api, "promoted")
        entries = {entry["name"]: entry for entry in reply(api.get(f"{V1}/models"))["items"]}
        aliases = entries["promoted"]["aliases"] if versions else {}
        for selector, version in (aliases | {number: number for number in versions}).items():
            assert answer(api, f"promoted@{selector}") == (version, "imported")
        return versions, aliases


class Fitter:
    """Keeps a few fits in the queue. Every accepted one must become its own version."""

    def __init__(self):
        self.labels = {}
        self.acknowledged = 0

    def write_until_killed(self, server):
        with server.client() as api:
            try:
                while True:
                    label = f"fit {self.acknowledged}"
                    request = {"data": answering(label), "cv": 2}
                    accepted = api.post(f"{V1}/models/fitted/fit?wait=0", json=request)
                    self.labels[job_id := reply(accepted, 202)["id"]] = label
                    self.acknowledged += 1
                    if self.acknowledged % 3 == 0:
                        job_when(api, job_id, ended)
            except httpx.TransportError:
                return

    def check(self, api):
        # A job may have been stored though its reply never came.
        for job in reply(api.get(f"{V1}/jobs?limit=20"))["items"]:
            job_when(api, job["id"], ended)
        jobs = reply(api.get(f"{V1}/jobs?limit=10000"))["items"]
        jobs = [job for job in jobs if job["model"] == "fitted"]
        assert all(job["state"] == "succeeded" for job in jobs), jobs
        versions = {job["id"]: job["version"] for job in jobs}
        assert sorted(versions.values()) == version_numbers(api, "fitted")
        while self.labels:
            job_id, label = self.labels.popitem()
            assert answer(api, f"fitted@{versions[job_id]}")[1] == label

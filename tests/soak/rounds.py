"""Rounds of writing, killing, restarting and checking."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random

from tests.fits import V1, fit
from tests.harness import Server, wait_until
from tests.soak.writers import Fitter, Promoter, Uploader


@dataclass
class Tally:
    kills: int = 0
    acknowledged: int = 0
    slowest_recovery: float = 0

    def __str__(self):
        return (
            f"{self.kills} kills, {self.acknowledged} acknowledged writes, and every job finished "
            f"within {self.slowest_recovery:.1f} s of its restart"
        )


def soak(folder, rounds, seed, on_round=None, **backend):
    random, tally = Random(seed), Tally()
    with Server(folder, sweep_after_seconds=2, **backend) as server, server.client() as api:
        fit(api, "source", "imported")
        model_file = api.get(f"{V1}/models/source/export").content
        fitter = Fitter()
        others = [Uploader(Random(random.random())), Promoter(Random(random.random()), model_file)]
        for _ in range(rounds):
            _kill_while_writing(server, [fitter, *others], random.uniform(0, 1))
            restarted = time.monotonic()
            server.start()
            fitter.check(api)
            recovery = time.monotonic() - restarted
            for writer in others:
                writer.check(api)
            tally.kills += 1
            tally.acknowledged = sum(writer.acknowledged for writer in [fitter, *others])
            tally.slowest_recovery = max(tally.slowest_recovery, recovery)
            if on_round is not None:
                on_round(f"Kill {tally.kills}: jobs finished {recovery:.1f} s after the restart")
        _check_nothing_is_left_over(server, api)
    return tally


def _kill_while_writing(server, writers, seconds):
    before = [writer.acknowledged for writer in writers]

    def all_are_writing():
        return all(w.acknowledged > count for w, count in zip(writers, before, strict=True))

    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.write_until_killed, server) for writer in writers]
        try:
            wait_until(lambda: all_are_writing() or any(run.done() for run in running), 120)
            time.sleep(seconds)
        finally:
            server.kill()
    for writer in running:
        writer.result()


def _check_nothing_is_left_over(server, api):
    for path in ("models/source", "models/fitted", "models/promoted", "datasets/uploaded"):
        assert api.delete(f"{V1}/{path}").status_code in (204, 404)
    wait_until(lambda: not list(server.data_dir.rglob("*.blob*")), 60, "orphans to be swept")

import os
import signal
import subprocess

from tests.fits import (
    V1,
    answer,
    ended,
    fit,
    fit_processes,
    job_when,
    reply,
    slow_request,
    submit,
    under_way,
    version_numbers,
)
from tests.harness import COMMAND, Server, environment, is_running, wait_until
from tests.soak.rounds import soak


def test_stopping_mid_fit_leaves_no_process_and_the_job_resumes(tmp_path):
    def press_control_c():
        os.killpg(server.process.pid, signal.SIGINT)
        return server.process.wait(30)

    with Server(tmp_path, workers=1) as server, server.client() as api:
        job_id = submit(api, "m", slow_request())
        for stop in (server.stop, press_control_c):
            job_when(api, job_id, lambda job: job["state"] == "running" and fit_processes(server))
            family = server.family()
            assert stop() == 0
            assert not any(map(is_running, family))
            server.start()
        job_when(api, job_id, lambda job: job["state"] == "running" and fit_processes(server))

        trainer = fit_processes(server)[0].parent().parent()
        descendants = trainer.children(recursive=True)
        trainer.kill()
        wait_until(lambda: not any(map(is_running, descendants)), 5, "its children to follow")
        assert "traceback" not in server.log().lower()


def test_a_backup_of_a_running_server_restores_with_its_unfinished_job(tmp_path):
    def run(*arguments):
        subprocess.run([*COMMAND, *arguments], env=environment(), check=True)

    with Server(tmp_path / "first", workers=1) as server, server.client() as api:
        fit(api, "m")
        reply(api.put(f"{V1}/datasets/d?label=y", content="x,y\n1,a\n2,b\n"), 201)
        rows = reply(api.get(f"{V1}/datasets/d/rows"))
        job_id = submit(api, "slow", slow_request(4))
        job_when(api, job_id, under_way)
        fit_processes(server)[0].suspend()
        run("backup", tmp_path / "backup", "--data-dir", server.data_dir)

    restored = Server(tmp_path / "second", workers=1)
    run("restore", tmp_path / "backup", "--data-dir", restored.data_dir)
    with restored, restored.client() as api:
        assert answer(api, "m") == (1, "a")
        assert reply(api.get(f"{V1}/datasets/d/rows")) == rows
        assert job_when(api, job_id, ended)["state"] == "succeeded"
        assert version_numbers(api, "slow") == [1]


def test_sigkill_at_random_moments_loses_nothing_and_shows_nothing_half_written(tmp_path):
    assert soak(tmp_path, rounds=3, seed=0).acknowledged > 10

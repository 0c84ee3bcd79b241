"""What a server sets up when it starts."""

import subprocess
import sys

import pytest

from analogizer.parallel import core_count
from analogizer_service.server import compiling
from tests.harness import Server, with_own_mounts

COUNT_THREADS = """
import threading, time
from analogizer.parallel import parallel_map
print(len(set(parallel_map(lambda _: time.sleep(0.02) or threading.get_ident(), range(20)))))
"""


def workers_and_trainers(server):
    children = server.family()[0].children()
    return [
        [child for child in children if role in child.cmdline()] for role in ("serve", "trainer")
    ]


def test_the_trainer_starts_before_the_workers_so_that_it_is_warm_sooner(strict_server):
    workers, (trainer,) = workers_and_trainers(strict_server)
    assert trainer.create_time() < min(worker.create_time() for worker in workers)


def test_loops_compiled_for_one_python_do_not_count_for_another(monkeypatch):
    ours = compiling._stamp()
    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    assert compiling._stamp() != ours


def test_workers_and_threads_follow_a_cpu_quota(tmp_path):
    one_core = 'mount -t tmpfs tmpfs "$0" && echo 100000 100000 > "$0/cpu.max"'
    if core_count() < 2 or not (prefix := with_own_mounts(one_core, "/sys/fs/cgroup")):
        pytest.skip("needs two cores and a mount namespace")
    assert int(subprocess.check_output([*prefix, sys.executable, "-c", COUNT_THREADS])) == 1
    with Server(tmp_path, "--no-trainer", prefix=prefix, workers=None) as server:
        assert len(workers_and_trainers(server)[0]) == 1


def test_a_start_removes_a_killed_servers_metrics_and_nothing_else(tmp_path):
    def folders():
        return set(tmp_path.glob("analogizer-*"))

    (tmp_path / "analogizer-data").mkdir()
    with Server(tmp_path, "--no-trainer", workers=1):
        kept = folders()
        with Server(tmp_path, "--no-trainer", workers=1) as second:
            assert kept < folders()
            second.kill()
            (abandoned,) = folders() - kept
            second.start()
            assert not abandoned.exists()
            assert kept < folders()

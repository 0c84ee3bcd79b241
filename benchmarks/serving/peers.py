"""The servers that we are timed beside, each in the settings that may suit it best."""

import json
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import httpx

from analogizer.parallel import core_count
from tests.harness import environment, free_port, wait_until

Running = AbstractContextManager[str]

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# MLServer 1.7.1 does not start with a later uvloop.
_MLSERVER = ["mlserver==1.7.1", "mlserver-sklearn==1.7.1", "uvloop==0.21.0"]


def store_models(folder: Path, models: Mapping[str, Any]) -> None:
    """Lay fitted scikit-learn models out for both peers."""
    for name, model in models.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "model.pkl").write_bytes(pickle.dumps(model))
        settings = {
            "name": name,
            "implementation": "mlserver_sklearn.SKLearnModel",
            "parameters": {"uri": "./model.pkl"},
        }
        (folder / name / "model-settings.json").write_text(json.dumps(settings))


def plain_apps(folder: Path) -> Iterator[Running]:
    for worker in (["-k", "sync"], ["-k", "gthread", "--threads", "4"]):
        port = free_port()
        command = [
            *(sys.executable, "-m", "gunicorn", "plain_app:app", "--no-control-socket", *worker),
            *("--pythonpath", str(Path(__file__).parent), "--preload"),
            *("--bind", f"127.0.0.1:{port}", "--workers", str(core_count())),
        ]
        yield _running(command, folder, port, ["/"], ready_status=404)


def mlservers(folder: Path) -> Iterator[Running]:
    paths = [f"/v2/models/{model.parent.name}/ready" for model in folder.glob("*/model.pkl")]
    for parallel_workers in (0, core_count()):
        settings = {
            "host": "127.0.0.1",
            "http_port": free_port(),
            "grpc_port": free_port(),
            "metrics_endpoint": None,
            "debug": False,
            "parallel_workers": parallel_workers,
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        yield _running([_mlserver_program(), "start", "."], folder, settings["http_port"], paths)


def _mlserver_program() -> str:
    """MLServer pins old libraries, so it gets an environment of its own, inside ours."""
    version = metadata.version("scikit-learn")
    home = Path(sys.prefix, f"mlserver-{version}")
    if not (home / "bin/mlserver").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "-p", "3.11", home], check=True)
        packages = [*_MLSERVER, f"scikit-learn=={version}"]
        subprocess.run(["uv", "pip", "install", "-q", "-p", home, *packages], check=True)
    return str(home / "bin/mlserver")


@contextmanager
def _running(
    command: list[str], folder: Path, port: int, paths: list[str], ready_status: int = 200
) -> Iterator[str]:
    url, log_path = f"http://127.0.0.1:{port}", folder / "peer.log"

    def is_ready() -> bool:
        assert process.poll() is None, log_path.read_text()
        with suppress(httpx.TransportError):
            return all(client.get(path).status_code == ready_status for path in paths)
        return False

    with log_path.open("wb") as log, httpx.Client(base_url=url, trust_env=False) as client:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment() | _ONE_THREAD,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        try:
            wait_until(is_ready, 120, command[0])
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

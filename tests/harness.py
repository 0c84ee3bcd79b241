"""Runs the real `analogizer` command for tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

COMMAND = [sys.executable, "-m", "analogizer_service"]


def unique(prefix="t"):
    """A dataset or model name that no other test uses."""
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30, what="the condition"):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return value


def environment(**settings):
    """This process's environment, with only these settings: api_key="k" is ANALOGIZER_API_KEY."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("ANALOGIZER_")}
    # Without cached bytecode, each start would compile every library from its source.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    given = {f"ANALOGIZER_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
    return inherited | given


def with_own_mounts(script, folder):
    """A command prefix that first runs `script` on "$0", in a private mount namespace.

    None if this system has no such namespaces.
    """
    shell = ["sh", "-c", f'{script} && exec "$@"', folder]
    prefix = ["unshare", "--map-root-user", "--mount", *shell]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0
    return prefix if works else None


class Process:
    """An `analogizer` command in a process group of its own, with its data and log in `folder`.

    Keywords are settings; `env` holds other variables; `prefix` is a command to run it under.
    """

    def __init__(self, folder, *arguments, env=None, prefix=(), **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = {"data_dir": self.folder / "data", "log_level": "debug", **settings}
        self.data_dir = Path(self.settings["data_dir"])
        self.log_path = self.folder / f"{unique(arguments[0])}.log"
        self.command = [*prefix, *COMMAND, *arguments]
        self.env = {"TMPDIR": str(self.folder), **(env or {})}
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=environment(**self.settings) | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        return self

    def family(self):
        """The process and its descendants, as psutil processes."""
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                root = psutil.Process(self.process.pid)
                return [root, *root.children(recursive=True)]
        return []

    def stop(self, signal_number=signal.SIGTERM):
        """Signal the first process alone, and return its exit status."""
        self.process.send_signal(signal_number)
        return self.process.wait(30)

    def kill(self):
        """SIGKILL everything at once."""
        family = self.family()
        if family:
            os.killpg(self.process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_running, family)), what="killed processes to end")

    def restart(self):
        """Stop it if it runs, and start it on the same folder and port."""
        self.stop()
        return self.start()

    def log(self):
        return self.log_path.read_text()

    def log_entries(self):
        return [json.loads(line) for line in self.log().split("\n")[:-1]]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Trainer(Process):
    def __init__(self, folder, **options):
        super().__init__(folder, "trainer", **options)


class Server(Process):
    """`analogizer serve` on a free port. `start` returns once it is ready."""

    def __init__(self, folder, *arguments, **options):
        options = {"port": free_port(), "workers": 2, **options}
        super().__init__(folder, "serve", *arguments, **options)
        self.port = self.settings["port"]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        super().start()
        try:
            with self.client() as client:
                wait_until(lambda: self._is_ready(client), 240, "the server to be ready")
        except BaseException:
            self.kill()
            raise
        return self

    def client(self, **options):
        """An httpx client on the server's root, with its API key if one was set."""
        key = self.settings.get("api_key")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        defaults = {"headers": headers, "timeout": 120, "trust_env": False, "verify": False}
        return httpx.Client(base_url=self.url, **(defaults | options))

    def _is_ready(self, client):
        assert self.process.poll() is None, f"the server exited:\n{self.log()}"
        try:
            return client.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

"""Load from wrk on loopback."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from benchmarks.measuring import WrongAnswer
from benchmarks.report import quantity

_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("body", "rb"):read("*a")

function done(summary, latency)
  local e = summary.errors
  local file = io.open("result", "w")
  file:write(string.format(
    '{"rate": %f, "p50": %f, "p99": %f, "failures": %d}',
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e6, latency:percentile(99) / 1e6,
    e.connect + e.read + e.write + e.status + e.timeout))
  file:close()
end
"""


@dataclass(frozen=True)
class Call:
    """One request, and how to find the labels in its reply."""

    url: str
    body: bytes
    labels_in: Callable[[httpx.Response], Any]
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})

    def labels(self) -> Any:
        reply = httpx.post(
            self.url, content=self.body, headers=self.headers, timeout=120, trust_env=False
        )
        return self.labels_in(reply.raise_for_status())


@dataclass(frozen=True)
class Load:
    rate: float
    p50: float
    p99: float

    def __str__(self) -> str:
        return f"p50 {quantity(self.p50, 's')}, p99 {quantity(self.p99, 's')}"


def drive(call: Call, connections: int, seconds: int) -> Load:
    """Repeat the call on kept-alive connections. A request that fails spoils the run."""
    if shutil.which("wrk") is None:
        raise RuntimeError("The HTTP benchmarks need wrk, which Debian and Homebrew package.")
    headers = [f"--header={name}: {value}" for name, value in call.headers.items()]
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "--script=post.lua"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "body").write_bytes(call.body)
        (folder / "post.lua").write_text(_SCRIPT)
        command = ["wrk", *options, *headers, call.url]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        result = json.loads((folder / "result").read_text())
    if failures := result.pop("failures"):
        raise WrongAnswer(f"{failures} requests to {call.url} failed.")
    call.labels()  # returns once the requests that wrk left behind are out of the way
    return Load(**result)

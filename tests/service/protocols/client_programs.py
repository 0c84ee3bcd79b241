"""Runs programs in the environment of clients/, which uv makes on first use."""

import os
import subprocess
import sys
from pathlib import Path

CLIENTS = Path(__file__).with_name("clients")

# The start of a command that runs in that environment.
WITH_CLIENTS = [
    *("env", "-u", "VIRTUAL_ENV", "MLFLOW_DISABLE_TELEMETRY=true", "no_proxy=127.0.0.1"),
    f"UV_PROJECT_ENVIRONMENT={Path(sys.prefix, 'clients')}",
    *(os.environ.get("UV", "uv"), "run", "--quiet", "--locked", "--project", CLIENTS),
]


def run_client(*command, stdin="", **variables):
    done = subprocess.run(
        [*WITH_CLIENTS, *command],
        input=stdin,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout

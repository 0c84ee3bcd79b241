"""Empty stores on the PostgreSQL and S3 servers that `.ci/servers run` starts."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.harness import unique

needs_servers = pytest.mark.skipif(
    "TEST_SERVERS" not in os.environ, reason="needs PostgreSQL and S3: use .ci/servers run"
)

_SCRIPT = Path(__file__).parents[1] / ".ci" / "servers"


def remote_backend():
    """Settings for a new database and a new prefix in the bucket."""
    name, url = unique("store"), os.environ["TEST_DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}"')
    return {
        "database_url": f"{url.rpartition('/')[0]}/{name}",
        "storage_url": f"{os.environ['TEST_STORAGE_URL']}-{name}",
    }


@contextmanager
def outage(name):
    """Stop "postgres" or "s3" for the length of the block."""
    subprocess.run([_SCRIPT, "stop", name], check=True)
    try:
        yield
    finally:
        subprocess.run([_SCRIPT, "start", name], check=True)

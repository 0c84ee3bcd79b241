"""SIGKILL a busy server again and again: `python -m tests.soak --rounds 100`."""

import tempfile
from pathlib import Path

import click

from tests.soak.rounds import soak


@click.command()
@click.option("--rounds", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--database-url", help="An empty database to use instead of SQLite.")
@click.option("--storage-url", help="A file store to use instead of the folder.")
def main(rounds, seed, **backend):
    """Check after each kill that nothing acknowledged was lost and nothing half-written shows."""
    folder = Path(tempfile.mkdtemp(prefix="analogizer-soak-"))
    click.echo(f"Data and logs are in {folder}")
    tally = soak(folder, rounds, seed, on_round=click.echo, **backend)
    click.echo(f"Passed: {tally}")


main()

"""The `analogizer` command."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from analogizer.errors import AnalogizerError
from analogizer_service import logs
from analogizer_service.server import startup
from analogizer_service.server.trainer import stop_with_parent
from analogizer_service.settings import ENV_PREFIX, Settings

log = logging.getLogger(__name__)

_data_dir_option = click.option(
    "--data-dir", metavar="DIR", help="Where data and models are kept.  [default: analogizer-data]"
)
_parent_option = click.option("--parent", type=int, hidden=True)


@click.group()
@click.version_option(package_name="analogizer")
def main() -> None:
    """Fit kNN and SVM models over HTTP, and see the rows behind each answer.

    Every setting is also an ANALOGIZER_* environment variable.
    """


@main.command()
@click.option("--host", help="Any but loopback needs a key.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="[default: 8000]")
@_data_dir_option
@click.option("--workers", type=int, help="Web processes.  [default: one for each core]")
@click.option("--no-trainer", is_flag=True, help="Leave the fits to `analogizer trainer`.")
def serve(no_trainer: bool, **options: Any) -> None:
    """Run the API and a trainer."""
    with _settings(options) as settings:
        startup.serve(settings, with_trainer=not no_trainer)


@main.command()
@_data_dir_option
@_parent_option
def trainer(parent: int | None, **options: Any) -> None:
    """Run queued fits, and no API."""
    if parent is not None:
        stop_with_parent(parent)
    with _settings(options) as settings:
        startup.train(settings, supervised=parent is not None)


@main.command("compile")
@_parent_option
def compile_loops(parent: int | None) -> None:
    """Compile now what the first start would compile."""
    if parent is not None:
        stop_with_parent(parent)
    with _settings({}):
        from analogizer_service.server.compiling import compile_all

        compile_all()


@main.command()
@click.argument("folder", type=Path)
@_data_dir_option
def backup(folder: Path, **options: Any) -> None:
    """Copy everything stored to a new folder, while the service runs."""
    with _settings(options) as settings:
        from analogizer_service.backup import back_up

        click.echo(f"Copied the catalogue and {back_up(settings, folder):,} files to {folder}.")


@main.command("restore")
@click.argument("folder", type=Path)
@_data_dir_option
def restore_backup(folder: Path, **options: Any) -> None:
    """Fill an empty store from a backup."""
    with _settings(options) as settings:
        from analogizer_service.backup import restore

        click.echo(f"Restored the catalogue and {restore(settings, folder):,} files.")


@contextmanager
def _settings(options: dict[str, Any]) -> Iterator[Settings]:
    """Read the settings and set up the log. A refusal to start becomes one sentence."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        raise click.ClickException(_bad_setting(error, given)) from None
    # The trainer and the compiler are child processes, and must come to the same settings.
    os.environ.update({ENV_PREFIX + name.upper(): str(value) for name, value in given.items()})
    logs.configure(settings.log_level)
    _warn_of_misspellings()
    try:
        yield settings
    except AnalogizerError as error:
        raise click.ClickException(error.detail) from None


def _bad_setting(error: ValidationError, options: dict[str, Any]) -> str:
    fault = error.errors()[0]
    name = str(fault["loc"][0])
    source = f"--{name.replace('_', '-')}" if name in options else ENV_PREFIX + name.upper()
    if fault["type"] == "value_error":
        return f"{source} is invalid: {fault['ctx']['error']}."
    expectation = fault["msg"].removeprefix("Input ").partition(", unable")[0]
    return f"{source} {expectation}, not {fault['input']!r}."


def _warn_of_misspellings() -> None:
    known = [name.upper() for name in Settings.model_fields]
    for variable in os.environ:
        name = variable.removeprefix(ENV_PREFIX)
        if name != variable and name not in known:
            for meant in get_close_matches(name, known, n=1, cutoff=0.8):
                log.warning("%s is not a setting. Did you mean %s?", variable, ENV_PREFIX + meant)

"""The command that runs the benchmarks."""

import time
from dataclasses import asdict
from pathlib import Path

import click
import orjson

from benchmarks import report
from benchmarks.measuring import Record, in_child
from benchmarks.options import DEBIAN_FASHION_MNIST, Options
from benchmarks.running import benchmark_names, run_benchmark

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(epilog=f"Benchmarks: {', '.join(benchmark_names())}.")
@click.argument("names", nargs=-1)
@click.option("--data", type=FOLDER, help="Folder of public sets: letter.csv.gz, a9a.gz and so on.")
@click.option("--fashion-mnist", type=FOLDER, help=f"Its folder, if not {DEBIAN_FASHION_MNIST}.")
@click.option("--quick", is_flag=True, help="A few small cases of each benchmark.")
@click.option("--seed", default=0, help="Draws the shapes of the untuned tables.")
@click.option("--json", "json_file", type=click.File("wb", lazy=False), help="Also write JSON.")
def main(names, data, fashion_mnist, quick, seed, json_file) -> None:
    """Time Analogizer beside its peers, after checking the answers.

    Runs every benchmark, or those whose names start with one of NAMES. Each line gives our time,
    how many times faster that is than the best peer, and the peers' times. The exit status is 1
    if an answer was wrong or a benchmark failed.
    """
    options = Options(data, fashion_mnist or DEBIAN_FASHION_MNIST, quick, seed)
    records: list[Record] = []
    failures = {}
    for name in _chosen(names):
        click.echo(name)
        start = time.monotonic()
        found, failure = in_child(run_benchmark, name, options)
        records += found
        if failure:
            failures[name] = failure
        click.echo(f"  took {time.monotonic() - start:.0f} s\n")
    verdicts, hardware = report.verdicts(records), report.hardware()
    click.echo("\n".join(["Targets (means are geometric)", *map(str, verdicts), ""]))
    click.echo(", ".join(f"{name}: {value}" for name, value in hardware.items()))
    if json_file:
        results = {
            "hardware": hardware,
            "quick": quick,
            "seed": seed,
            "records": [report.as_json(record) for record in records],
            "verdicts": [asdict(verdict) for verdict in verdicts],
            "failures": failures,
        }
        layout = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
        json_file.write(orjson.dumps(results, option=layout))
    if failures:
        raise click.ClickException("; ".join(f"{name}: {why}" for name, why in failures.items()))


def _chosen(prefixes: tuple[str, ...]) -> list[str]:
    names = benchmark_names()
    for prefix in prefixes:
        if not any(name.startswith(prefix) for name in names):
            raise click.UsageError(f"No benchmark starts with {prefix!r}: {', '.join(names)}.")
    return [name for name in names if name.startswith(prefixes or "")]


if __name__ == "__main__":
    main()

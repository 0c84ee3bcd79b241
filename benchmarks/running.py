"""Finding the benchmarks, and running one."""

import traceback
from importlib import import_module
from pathlib import Path

from benchmarks import report
from benchmarks.measuring import Record
from benchmarks.options import Options


def benchmark_names() -> list[str]:
    files = Path(__file__).parent.glob("bench_*.py")
    return sorted(file.stem.removeprefix("bench_") for file in files)


def run_benchmark(name: str, options: Options) -> tuple[list[Record], str | None]:
    """Print and return its records, with the error that ended it early, if one did."""
    records = []
    try:
        for record in import_module(f"benchmarks.bench_{name}").run(options):
            print(report.line(record), flush=True)
            records.append(record)
    except Exception as error:
        traceback.print_exc()
        return records, f"{type(error).__name__}: {error}"
    return records, None

"""Analogizer beside its peers: `uv run --group benchmarks python -m benchmarks --help`.

A file named bench_NAME.py is a benchmark. Its `run(options)` yields the `Comparison` and `Figure`
records of benchmarks.measuring, and runs in a process of its own.
"""

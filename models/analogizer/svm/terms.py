"""The weights of several sums over rows, in the order in which the tiles reach the rows."""

from typing import Any, NamedTuple

import numpy as np

from analogizer.compiled import compiled
from analogizer.learner import Floats, Indices
from analogizer.svm.fitted import Coefficients
from analogizer.svm.tiles import CHUNK


class Terms(NamedTuple):
    """A run is one sum's terms within one chunk of rows. `lines` count from the chunk's start."""

    chunk_runs: Indices
    run_sums: Indices
    run_starts: Indices
    lines: Indices
    weights: Floats

    @classmethod
    def of_one_sum(cls, weights: Floats) -> "Terms":
        count = len(weights)
        runs = np.arange(-(-count // CHUNK) + 1)
        starts = np.minimum(runs * CHUNK, count)
        return cls(runs, runs * 0, starts, np.arange(count) % CHUNK, weights)

    @classmethod
    def of(cls, coefficients: Coefficients, n_rows: int) -> "Terms":
        """A sum for each machine."""
        chunk_runs, run_sums, run_starts, *terms = _by_chunk(coefficients, -(-n_rows // CHUNK))
        n_runs = chunk_runs[-1]
        return cls(chunk_runs, run_sums[:n_runs].copy(), run_starts[: n_runs + 1].copy(), *terms)


@compiled()
def _by_chunk(coefficients: Coefficients, n_chunks: int) -> Any:
    """A stable counting sort. The arrays of runs come back longer than they need be."""
    starts, rows, values, _ = coefficients
    ends = np.zeros(n_chunks + 1, np.int64)
    for row in rows:
        ends[row // CHUNK + 1] += 1
    for chunk in range(n_chunks):
        ends[chunk + 1] += ends[chunk]
    sums, lines = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    weights = np.empty(len(rows))
    for machine in range(len(starts) - 1):
        for t in range(starts[machine], starts[machine + 1]):
            at = ends[rows[t] // CHUNK]
            sums[at], lines[at], weights[at] = machine, rows[t] % CHUNK, values[t]
            ends[rows[t] // CHUNK] += 1
    chunk_runs, run_starts = np.zeros(n_chunks + 1, np.int64), np.empty(len(rows) + 1, np.int64)
    n_runs = first = 0
    for chunk in range(n_chunks):
        for at in range(first, ends[chunk]):
            if at == first or sums[at] != sums[n_runs - 1]:
                sums[n_runs], run_starts[n_runs] = sums[at], at
                n_runs += 1
        chunk_runs[chunk + 1], first = n_runs, ends[chunk]
    run_starts[n_runs] = len(rows)
    return chunk_runs, sums, run_starts, lines, weights

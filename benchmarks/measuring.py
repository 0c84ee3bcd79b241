"""Timing, checking answers and measuring memory, and the records that a benchmark yields."""

import gc
import multiprocessing
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchmarks.targets import Target

Answer = TypeVar("Answer")
Agreement = Callable[[Any, Any], bool]

# Work is repeated for the first of these times, or up to the second if that makes three runs.
_REPEAT_SECONDS, _LONGEST_REPEAT_SECONDS = 0.25, 1.0
_FEWEST_REPEATS, _MOST_REPEATS = 3, 200
_LONGEST_SETTLING_SECONDS = 0.5


class WrongAnswer(Exception):
    """Our answer differs from the reference, so its time means nothing."""


@dataclass(frozen=True)
class Comparison:
    """One case, ours beside the peers. The unit is "s", or a rate such as "req/s"."""

    target: Target
    case: str
    ours: float
    peers: dict[str, float]
    unit: str = "s"
    note: str = ""

    @property
    def ratio(self) -> float:
        """How many times faster we are than the best peer."""
        if self.unit.endswith("/s"):
            return self.ours / max(self.peers.values())
        return min(self.peers.values()) / self.ours


@dataclass(frozen=True)
class Figure:
    """A measurement with no peer. The units "s" and "bytes" are printed at a fitting scale."""

    topic: str
    case: str
    value: float
    unit: str = "s"
    at_most: float | None = None
    note: str = ""


Record = Comparison | Figure


def compare(
    target: Target,
    case: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    agree: Agreement,
    calls: int = 1,
) -> Comparison:
    """Time each contender, and check `agree(our answer, its answer)` outside the timing.

    The first peer is the reference: disagreeing with it raises WrongAnswer. A later peer that
    disagrees is named in the note and not counted. Times are divided by `calls`.
    """
    our_seconds, our_answer = best_time(ours)
    seconds: dict[str, float] = {}
    differing = []
    for name, peer in peers.items():
        peer_seconds, answer = best_time(peer)
        if agree(our_answer, answer):
            seconds[name] = peer_seconds / calls
        elif not seconds:
            raise WrongAnswer(f"{target.name}, {case}: our answer differs from that of {name}.")
        else:
            differing.append(name)
    note = f"other answers, so not counted: {', '.join(differing)}" if differing else ""
    return Comparison(target, case, our_seconds / calls, seconds, note=note)


def same_labels(share: float = 1.0) -> Agreement:
    """Agreement on at least this share of two sequences of labels."""

    def agree(ours: Any, theirs: Any) -> bool:
        ours, theirs = np.ravel(ours), np.ravel(theirs)
        return ours.shape == theirs.shape and np.mean(ours == theirs) >= share

    return agree


def best_time(work: Callable[[], Answer]) -> tuple[float, Answer]:
    """The least of some timings, and the answer. Only short work is repeated: warm it up first."""
    _wait_for_idle_threads()
    times: list[float] = []
    while _needs_more(times):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _needs_more(times: list[float]) -> bool:
    enough = _REPEAT_SECONDS if len(times) >= _FEWEST_REPEATS else _LONGEST_REPEAT_SECONDS
    return sum(times) < enough and len(times) < _MOST_REPEATS


def _wait_for_idle_threads() -> None:
    """BLAS and OpenMP threads spin after their work, and would slow the next contender."""
    deadline = time.monotonic() + _LONGEST_SETTLING_SECONDS
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(0.01)
        if time.process_time() - used < 0.002:
            return


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int  # the most resident memory that the work added to what its process held
    answer: Any


def peak_memory(prepare: Callable[..., Callable[[], Any]], *args: Any) -> Usage:
    """In a new process, call `work = prepare(*args)`, then measure `work()`. It needs Linux.

    `prepare` is a module-level function: it loads the data and warms the code up.
    """
    return in_child(_measure, prepare, args)


def in_child(function: Callable[..., Answer], *args: Any) -> Answer:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(function, *args).result()


def _measure(prepare: Callable[..., Callable[[], Any]], args: tuple[Any, ...]) -> Usage:
    work = prepare(*args)
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present
    before, start = peak_resident_bytes(), time.perf_counter()
    answer = work()
    return Usage(time.perf_counter() - start, peak_resident_bytes() - before, answer)


def peak_resident_bytes(pid: int | str = "self") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024

"""Work on every core: a plain thread pool over compiled loops, with BLAS on one thread."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import scipy.linalg.cython_blas  # noqa: F401  numba's BLAS must be loaded for the controller to see it
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()
_occupants: set[int] = set()


@cache
def core_count() -> int:
    """The cores this process may use, following its affinity and its container's CPU quota."""
    return joblib.cpu_count()


def free_cores() -> int:
    """How many threads a `parallel_map` called from here would use."""
    if getattr(_thread, "mapping", False):
        return 1
    others = len(_occupants) - (threading.get_ident() in _occupants)
    return max(1, core_count() - others)


def occupying_a_core(work: Callable[..., Result], *arguments: Any) -> Result:
    """Call `work`, while other threads' maps use one core fewer: on a busy machine, handing
    parts to helpers only adds to the work."""
    thread = threading.get_ident()
    _occupants.add(thread)
    try:
        return work(*arguments)
    finally:
        _occupants.discard(thread)


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[work(item) for item in items]` on every core. Inside another map it runs in place."""
    n_threads = min(free_cores(), len(items))
    with single_threaded_blas():
        if n_threads <= 1:
            return [work(item) for item in items]
        results: list[Any] = [None] * len(items)
        waiting = list(reversed(range(len(items))))

        def drain() -> None:
            _thread.mapping = True
            try:
                while (position := _pop(waiting)) is not None:
                    results[position] = work(items[position])
            finally:
                _thread.mapping = False
                waiting.clear()

        helpers = [_pool().submit(drain) for _ in range(n_threads - 1)]
        try:
            drain()
        finally:
            # A helper still queued behind another caller's work has nothing left to do.
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
        return results


def _pop(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, core_count() - 1), thread_name_prefix="analogizer")


os.register_at_fork(after_in_child=_pool.cache_clear)


class _BlasLimit:
    """The limit is process-wide, so the first thread in sets it and the last one out undoes it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._controller: ThreadpoolController | None = None
        self._limit: Any = None

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()


_blas_limit = _BlasLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    _blas_limit.acquire()
    try:
        yield
    finally:
        _blas_limit.release()


def keep_blas_single_threaded() -> None:
    """For a process of our own, such as a web worker: set the limit once and for good."""
    _blas_limit.acquire()

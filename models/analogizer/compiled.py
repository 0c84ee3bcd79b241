"""The one way loops are compiled: numba, cached on disk, without the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_sources_of: dict[int, set[str]] = {}


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Decorate a loop. `options` go to `numba.njit`. Import other files' loops by name."""

    def decorate(function: Function) -> Function:
        imported = set().union(
            *(_sources_of.get(id(value), ()) for value in function.__globals__.values())
        )
        sources = imported | {inspect.getfile(function)}
        # numba notices a change to the loop's own file, but not to the files of loops that it
        # calls. It names the cache after the function, so a digest in the name covers those.
        function.__qualname__ += "_" + _digest(frozenset(sources))
        loop = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        _sources_of[id(loop)] = sources
        return loop

    return decorate


@cache
def _digest(paths: frozenset[str]) -> str:
    sources = b"".join(Path(path).read_bytes() for path in sorted(paths))
    return hashlib.sha256(sources).hexdigest()[:8]

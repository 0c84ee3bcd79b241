"""The one way loops are compiled: numba, cached on disk, without the GIL."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from analogizer\.([\w.]+) import", re.MULTILINE)


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Decorate a loop. `options` go to `numba.njit`. Import what the loop uses by name."""

    def decorate(function: Function) -> Function:
        # numba notices a change to the loop's own file, but not to the loops and constants that
        # it imports. It names the cache after the function, so a digest in the name covers those.
        function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename))
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)

    return decorate


@cache
def _digest(path: Path) -> str:
    """Of a file, and of every module of this package that it imports, directly or not."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for name in _IMPORT.findall(source):
        module = _PACKAGE.joinpath(*name.decode().split(".")).with_suffix(".py")
        if module.exists():
            digest.update(_digest(module).encode())
    return digest.hexdigest()[:8]

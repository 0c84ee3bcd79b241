"""Keeps the arrays that a model derives at load in mapped files, one copy for all the workers."""

from collections.abc import Callable
from contextlib import suppress

from analogizer import container
from analogizer.errors import InvalidModelFile
from analogizer.learner import Arrays, Share
from analogizer_service.store.background import OUTAGES
from analogizer_service.store.copies import Copies

# Smaller arrays are quicker to build again than to write, and cheap to hold twice.
SHARE_FROM_BYTES = 1 << 20


def sharing(copies: Copies, key: str) -> Share:
    def share(name: str, build: Callable[[], Arrays]) -> Arrays:
        name = f"{key}~{name}"
        if (shared := _mapped(copies, name)) is not None:
            return shared
        arrays = build()
        if sum(array.nbytes for array in arrays.values()) < SHARE_FROM_BYTES:
            return arrays
        # On a full disk, predictions go on from this worker's own copy.
        with suppress(*OUTAGES), copies.adding(name) as file:
            file.write_bytes(container.pack({}, arrays))
        return _mapped(copies, name) or arrays

    return share


def _mapped(copies: Copies, name: str) -> Arrays | None:
    if (path := copies.find(name)) is not None:
        with suppress(OSError, InvalidModelFile):
            return container.unpack(path, verify=False)[1]
    return None

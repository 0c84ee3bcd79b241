"""The folder in which a server's workers keep their metrics."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _SUFFIX = "analogizer-", ".prometheus"


@contextmanager
def metrics_folder() -> Iterator[None]:
    """A killed server cannot remove its folder, but its lock on it ends, so the next start does."""
    owner = os.getpid()
    # In memory if possible: a write to a mapped file on a full disk kills the process.
    in_memory = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
    draft = Path(tempfile.mkdtemp(prefix=_PREFIX, dir="/dev/shm" if in_memory else None))
    _remove_abandoned(draft.parent)
    with _locked(draft):
        # Named only once it is locked, or a server starting beside this one could remove it.
        folder = draft.rename(draft.with_suffix(_SUFFIX))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
        try:
            yield
        finally:
            if os.getpid() == owner:  # forked workers leave through here too
                shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError), _locked(folder):
            shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

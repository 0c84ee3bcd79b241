"""Has every loop compiled before the first request, once for each release, Python and processor."""

import hashlib
import logging
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import llvmlite.binding
import numba

import analogizer
import analogizer_service
from analogizer.compiled import compiled
from analogizer_service.errors import CannotStart
from analogizer_service.server.trainer import own_command, stop_with_parent

log = logging.getLogger(__name__)


def ensure_compiled() -> None:
    """Compile in another process, so that this one never holds what only fitting needs."""
    if _stamp().exists():
        return
    log.info("Compiling for this machine. It happens once, and takes up to a minute")
    started = time.monotonic()
    if subprocess.run(own_command("compile"), stdin=subprocess.DEVNULL).returncode:
        raise CannotStart("Compiling failed: run `analogizer compile` to see why.")
    log.info("Compiled in %.0f s", time.monotonic() - started)


def compile_all() -> None:
    from analogizer.svm.warmup import warm_up

    stamp = _stamp()
    # kNN and the SVM share no loop, so two processes never write the same file of the cache.
    other = multiprocessing.get_context("spawn").Process(target=_compile_knn, args=[os.getpid()])
    other.daemon = True  # Or an interrupted or failed parent would wait for it to finish.
    other.start()
    warm_up(fitting=True)
    other.join()
    load_loops(fitting=True)
    stamp.touch()


def _compile_knn(parent: int) -> None:
    stop_with_parent(parent)
    from analogizer.knn.warmup import warm_up

    warm_up()


def load_loops(fitting: bool) -> None:
    # Imported here, so that `serve` can check the stamp and start its trainer first.
    from analogizer.warmup import warm_up
    from analogizer_service.tables import warmup as tables_warmup

    warm_up(fitting)
    tables_warmup.warm_up()


def _stamp() -> Path:
    """A file in numba's cache whose presence says that the cache is complete."""
    sources = sorted(Path(analogizer.__file__).parent.rglob("*.py"))
    sources.append(Path(analogizer_service.__file__).parent / "tables" / "scanning.py")
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    processor = (
        os.environ.get("NUMBA_CPU_NAME") or llvmlite.binding.get_host_cpu_features().flatten()
    )
    digest.update(f"{sys.implementation.cache_tag} {numba.__version__} {processor}".encode())
    return _cache_folder() / f"compiled-{digest.hexdigest()[:16]}"


def _cache_folder() -> Path:
    try:
        loop = compiled()(lambda: None)
    except RuntimeError:
        raise CannotStart(
            "There is nowhere to keep the compiled loops: set NUMBA_CACHE_DIR to a writable folder."
        ) from None
    return Path(loop.stats.cache_path)  # type: ignore[attr-defined]

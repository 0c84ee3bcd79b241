"""A fit, inside the process that was forked for it. It makes no query."""

import logging
import os
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from analogizer.errors import AnalogizerError
from analogizer.model import Model
from analogizer.modelfile import save_model
from analogizer.monitor import Monitor
from analogizer.parallel import keep_blas_single_threaded
from analogizer.spec import inherit
from analogizer.training import train
from analogizer.warmup import warm_up
from analogizer_service.errors import Internal
from analogizer_service.jobs.ledger import Work
from analogizer_service.jobs.processes import out_of_memory
from analogizer_service.settings import Settings
from analogizer_service.store.blobs import open_files
from analogizer_service.store.disk import translated_file_errors
from analogizer_service.store.revision import load_table

log = logging.getLogger(__name__)

_NICENESS = 10
_PROGRESS_SECONDS = 0.1


def prepare(settings: Settings) -> None:
    """Done once in the nursery, for all its children."""
    open_files(settings)  # imports the S3 client, if that is needed
    keep_blas_single_threaded()
    warm_up(fitting=True)


def prepare_for(spec: dict[str, Any]) -> None:
    """Few fits need scikit-learn, so the nursery imports it for the first that does."""
    if spec.get("algorithm") in ("logistic", "perceptron"):
        import_module("sklearn.linear_model")
    if spec.get("gamma") == "median":
        import_module("sklearn.neighbors")


def run_fit(messages: Connection, settings: Settings) -> None:
    """Train, then save wherever the trainer asks: it may need several tries to store the file."""
    with suppress(EOFError, ConnectionError):
        job_id, work = messages.recv()
        _give_way(settings)
        with _reporting_errors(messages, job_id):
            model = _train(work, messages, settings)
            messages.send(("trained", model.summary()))
        while path := messages.recv():
            with _reporting_errors(messages, job_id), translated_file_errors(path.parent):
                save_model(model, path)
                messages.send(("saved", None))


def _train(work: Work, messages: Connection, settings: Settings) -> Model:
    spec = inherit({}, work["spec"])
    with translated_file_errors(settings.data_dir):
        table = load_table(open_files(settings), work["pin"], work["label"], settings.limits)
    messages.send(("started", spec.time_limit))
    reported_at = time.monotonic()

    def report(fraction: float) -> None:
        nonlocal reported_at
        if time.monotonic() > reported_at + _PROGRESS_SECONDS:
            reported_at = time.monotonic()
            messages.send(("progress", float(fraction)))

    return train(table, spec, Monitor(on_progress=report), settings.limits)


def _give_way(settings: Settings) -> None:
    """Yield the processor to predictions, and be the first to go when memory runs out."""
    os.nice(_NICENESS)
    with suppress(OSError):  # only Linux has these files
        Path("/proc/self/oom_score_adj").write_text("1000")
    if settings.fit_memory_bytes is not None:
        with suppress(OSError, ValueError):
            inherited = int(Path("/proc/self/statm").read_text().split()[5])
            limit = inherited * resource.getpagesize() + settings.fit_memory_bytes
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


@contextmanager
def _reporting_errors(messages: Connection, job_id: str) -> Iterator[None]:
    try:
        yield
    except ConnectionError:
        raise
    except AnalogizerError as error:
        messages.send(("error", error))
    except MemoryError:
        messages.send(("error", out_of_memory("The fit ran out of memory.")))
    except Exception:
        log.exception("A fit met a fault", extra={"job": job_id})
        fault = Internal(f"The fit failed. The trainer's log has the traceback under {job_id}.")
        messages.send(("error", fault))

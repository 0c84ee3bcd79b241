"""What the commands do before they settle down to work, in order."""

import errno
import gc
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from analogizer_service.errors import CannotStart
from analogizer_service.server.keys import settle_api_key
from analogizer_service.server.metrics_folder import metrics_folder
from analogizer_service.server.trainer import TrainerProcess
from analogizer_service.settings import Settings

_BACKLOG = 2048
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

log = logging.getLogger(__name__)


def serve(settings: Settings, with_trainer: bool) -> None:
    with _explaining_address(settings):
        listener = _bind(settings)
    with _explaining_folder(settings):
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        replica = not with_trainer or _shares_database(settings)
        settings = settings.model_copy(update={"api_key": settle_api_key(settings, replica)})
    # Modules are imported late from here on, so that the mistakes above are reported at once.
    gc.disable()
    _prepare(settings)
    # The trainer warms up while this process does, so that the first fit need not wait for it.
    with TrainerProcess() if with_trainer else nullcontext() as trainer, metrics_folder():
        from analogizer.parallel import keep_blas_single_threaded
        from analogizer_service.server.compiling import load_loops
        from analogizer_service.server.master import Application, Master

        keep_blas_single_threaded()
        load_loops(fitting=False)
        _settle_collector()
        with _explaining_address(settings):
            listener.listen(_BACKLOG)
        host, port = listener.getsockname()[:2]
        log.info("Listening at http://%s:%d", f"[{host}]" if ":" in host else host, port)
        Master(Application(settings, listener), trainer).run()


def train(settings: Settings, supervised: bool) -> None:
    from analogizer_service.jobs.trainer import run_trainer

    if not supervised:
        _prepare(settings)
    run_trainer(settings)


def _prepare(settings: Settings) -> None:
    from analogizer_service.server.compiling import ensure_compiled
    from analogizer_service.store import migrate

    migrate(settings)
    ensure_compiled()


def _settle_collector() -> None:
    # Frozen objects are never visited, so the workers go on sharing their pages.
    gc.freeze()
    # Each row of a parsed body counts, and by default 700 of them set off a collection.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()


def _shares_database(settings: Settings) -> bool:
    url = settings.database_url
    return url is not None and not url.get_secret_value().startswith("sqlite")


def _bind(settings: Settings) -> socket.socket:
    """Take the port without listening yet, so that no request waits for the start."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((settings.host, settings.port))
    return listener


@contextmanager
def _explaining_address(settings: Settings) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(
                f"Port {settings.port} on {settings.host} is in use: stop the program that has "
                "it, or choose another with --port."
            ) from None
        raise CannotStart(
            f"Cannot listen on {settings.host}, port {settings.port} ({error.strerror}): "
            "check --host and --port."
        ) from None


@contextmanager
def _explaining_folder(settings: Settings) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotStart(
            f"Cannot use {settings.data_dir} as the data folder ({error.strerror}): choose a "
            "writable folder with --data-dir."
        ) from None

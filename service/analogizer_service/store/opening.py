"""Puts the store's parts together."""

from analogizer_service.errors import CannotStart
from analogizer_service.settings import Settings
from analogizer_service.store.background import Repeating
from analogizer_service.store.bell import Bell
from analogizer_service.store.blobs import Blobs
from analogizer_service.store.database import Database
from analogizer_service.store.migration import upgrade
from analogizer_service.store.registry import Models

_POLL_SECONDS = 0.25


class Catalogue:
    """All that a trainer or a backup needs. Open it after a fork, never before."""

    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings)
        self.blobs = Blobs(self.database, settings)
        self.bell = Bell(settings.data_dir)
        self.models = Models(self.database, self.blobs, self.bell, settings)

    def close(self) -> None:
        self.database.close()


class Store(Catalogue):
    """A web worker's store, which also reads tables and keeps models loaded."""

    def __init__(self, settings: Settings) -> None:
        # Imported here, so that a trainer starts without the learners and the table readers.
        from analogizer_service.store.cache import ModelCache
        from analogizer_service.store.datasets import Datasets

        super().__init__(settings)
        self.datasets = Datasets(self.database, self.blobs, settings)
        self.cache = ModelCache(self.database, self.blobs, self.bell, settings)
        self._chores = [
            Repeating(_POLL_SECONDS, self.cache.poll),
            Repeating(settings.sweep_after_seconds / 2, self.blobs.trim_copies),
        ]

    def check_ready(self) -> None:
        """Raises StoreUnreachable unless the database and the file store both answer."""
        self.cache.poll()
        self.blobs.files.check()

    def close(self) -> None:
        for chore in self._chores:
            chore.stop()
        super().close()


def migrate(settings: Settings) -> None:
    """Create the store or bring it up to date, leaving nothing open. Raises CannotStart."""
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        catalogue = Catalogue(settings)
        try:
            upgrade(catalogue.database)
            catalogue.blobs.files.create()
            catalogue.blobs.copies.drop_derived()
        finally:
            catalogue.close()
    except OSError as error:
        raise CannotStart(
            f"Cannot use {error.filename or settings.data_dir} ({error.strerror}): make it "
            "writable, or choose another folder."
        ) from error

"""Loaded models, within a bound in bytes. The least recently used makes way."""

import resource
import threading
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from analogizer.errors import InvalidModelFile
from analogizer.model import Model
from analogizer.modelfile import load_model
from analogizer_service.errors import StoreUnreachable
from analogizer_service.settings import Settings
from analogizer_service.store.bell import Bell
from analogizer_service.store.blobs import Blobs
from analogizer_service.store.database import Database
from analogizer_service.store.directory import Directory, Target
from analogizer_service.store.disk import translated_file_errors
from analogizer_service.store.sharing import sharing

# What a model weighs in Python objects, beyond its arrays.
_OVERHEAD_BYTES = 32 << 10
# Each mapped file holds a descriptor. The rest are left for connections.
_DESCRIPTORS_A_MODEL = 6
_MOST_DESCRIPTORS = 65_536


class LoadedModel(NamedTuple):
    name: str
    version: int
    model: Model


class ModelCache:
    def __init__(self, database: Database, blobs: Blobs, bell: Bell, settings: Settings) -> None:
        self._directory = Directory(database, bell)
        self._blobs, self._settings = blobs, settings
        self._most_models = _raised_descriptor_limit() // _DESCRIPTORS_A_MODEL
        self._loaded: OrderedDict[str, LoadedModel] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._loading: dict[str, threading.Lock] = {}
        self._lock = threading.Lock()
        self._generation = 0
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._loaded)

    def get(self, ref: str) -> LoadedModel:
        target = self._directory.resolve(ref)
        return self._cached(target.key) or self._load_once(target)

    def versions(self, name: str) -> list[int]:
        """The model's stored versions, ascending, loaded or not. Empty for an unknown name."""
        return self._directory.versions(name)

    def poll(self) -> None:
        """Learn of other machines' changes, and let go of the versions that were deleted."""
        generation = self._directory.refresh()
        if generation != self._generation:
            self._generation = generation
            with self._lock:
                for key in self._loaded.keys() - self._directory.stored_keys():
                    self._drop(key)

    def _cached(self, key: str) -> LoadedModel | None:
        with self._lock:
            if (loaded := self._loaded.get(key)) is not None:
                self._loaded.move_to_end(key)
        return loaded

    def _load_once(self, target: Target) -> LoadedModel:
        """Requests for this version wait for one load. Other models' requests do not."""
        try:
            with self._loading.setdefault(target.key, threading.Lock()):
                return self._cached(target.key) or self._admit(target.key, self._load(target))
        finally:
            self._loading.pop(target.key, None)

    def _load(self, target: Target) -> LoadedModel:
        path = self._blobs.path(target.key)
        share = sharing(self._blobs.copies, target.key)
        try:
            with translated_file_errors(path.parent):
                model = load_model(path, share=share)
        except InvalidModelFile as error:
            raise StoreUnreachable(
                f"The stored file of {target.name}@{target.version} cannot be used. Restore it "
                f"from a backup, or fit the model again. {error.detail}"
            ) from error
        return LoadedModel(target.name, target.version, model)

    def _admit(self, key: str, loaded: LoadedModel) -> LoadedModel:
        size = loaded.model.nbytes + _OVERHEAD_BYTES
        with self._lock:
            self.nbytes += size - self._sizes.get(key, 0)
            self._loaded[key], self._sizes[key] = loaded, size
            # A model larger than the whole cache stays, alone, rather than load for each request.
            while len(self) > 1 and (
                self.nbytes > self._settings.model_cache_bytes or len(self) > self._most_models
            ):
                self._drop(next(iter(self._loaded)))
        return loaded

    def _drop(self, key: str) -> None:
        del self._loaded[key]
        self.nbytes -= self._sizes.pop(key)


def _raised_descriptor_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _MOST_DESCRIPTORS)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
        return soft
    return wanted

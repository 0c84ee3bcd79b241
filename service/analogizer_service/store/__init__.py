"""Everything that is stored: the catalogue, the blobs, and what is kept in them."""

from analogizer_service.store.opening import Store, migrate

__all__ = ["Store", "migrate"]

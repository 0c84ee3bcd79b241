"""How large a table or a fit may be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_cells: int = 250_000_000
    max_columns: int = 100_000
    max_classes: int = 1_000
    max_candidates: int = 1_000
    kernel_cache_bytes: int = 1 << 30


DEFAULT_LIMITS = Limits()

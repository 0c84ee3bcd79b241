"""Every setting. Each is read from the environment as ANALOGIZER_<NAME>."""

from pathlib import Path

from pydantic import PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from analogizer.limits import DEFAULT_LIMITS, Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ANALOGIZER_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = 8000
    workers: PositiveInt | None = None

    data_dir: Path = Path("analogizer-data")
    database_url: SecretStr | None = None
    storage_url: str | None = None
    model_cache_bytes: PositiveInt = 2 << 30
    keep_versions: PositiveInt | None = None

    max_body_bytes: PositiveInt = 1 << 30
    max_predict_bytes: PositiveInt = 64 << 20
    max_cells: PositiveInt = DEFAULT_LIMITS.max_cells
    max_columns: PositiveInt = DEFAULT_LIMITS.max_columns
    max_classes: PositiveInt = DEFAULT_LIMITS.max_classes
    max_candidates: PositiveInt = DEFAULT_LIMITS.max_candidates
    max_queued_jobs: PositiveInt = 1_000
    kernel_cache_bytes: PositiveInt = DEFAULT_LIMITS.kernel_cache_bytes

    @property
    def limits(self) -> Limits:
        return Limits(
            max_cells=self.max_cells,
            max_columns=self.max_columns,
            max_classes=self.max_classes,
            max_candidates=self.max_candidates,
            kernel_cache_bytes=self.kernel_cache_bytes,
        )

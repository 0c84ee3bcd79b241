"""Every setting. Each is read from the environment as ANALOGIZER_<NAME>."""

import ipaddress
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from analogizer.limits import DEFAULT_LIMITS, Limits

ENV_PREFIX = "ANALOGIZER_"


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _unless_service_link(value: Any) -> Any:
    """For a Service named analogizer, Kubernetes sets ANALOGIZER_PORT=tcp://… in every pod."""
    if isinstance(value, str) and value.startswith("tcp://"):
        raise PydanticUseDefault
    return value


def _host(text: str) -> str:
    if not re.fullmatch(r"\*|[\w.-]+|\[[0-9a-fA-F:]+\]", text):
        raise ValueError(f"{text!r} is not a host; write it as ml.example.com, with no port")
    return text.lower().strip("[]")


def _origin(text: str) -> str:
    if not re.fullmatch(r"\*|[a-zA-Z][\w+.-]*://[\w.:\[\]-]+/?", text):
        raise ValueError(f"{text!r} is not an origin; write it as https://app.example.com")
    return text.lower().rstrip("/")


def _key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("a key is made of printable ASCII characters, with no spaces")
    return SecretStr(text)


Hosts = Annotated[list[Annotated[str, AfterValidator(_host)]], NoDecode, BeforeValidator(_split)]
Origins = Annotated[
    list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_split)
]
Key = Annotated[SecretStr, AfterValidator(_key)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: Annotated[int, BeforeValidator(_unless_service_link)] = Field(8000, ge=0, le=65535)
    workers: int | None = Field(None, ge=1, le=256)
    client_timeout: PositiveFloat = 30

    api_key: Key | None = None
    predict_key: Key | None = None
    allowed_hosts: Hosts = []
    cors_origins: Origins = []

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_requests: bool = True

    data_dir: Path = Path("analogizer-data")
    database_url: SecretStr | None = None
    storage_url: str | None = None
    model_cache_bytes: PositiveInt = 2 << 30
    keep_versions: PositiveInt | None = None
    keep_jobs_days: float = Field(30, gt=0, allow_inf_nan=False)
    local_copies_bytes: PositiveInt = 8 << 30
    sweep_after_seconds: float = Field(30, ge=1, allow_inf_nan=False)
    fits_at_once: PositiveInt = 2
    fit_memory_bytes: PositiveInt | None = None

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

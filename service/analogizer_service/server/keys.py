"""Decides at start-up whether the server needs a key, and makes one if it may."""

import logging
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from analogizer_service.errors import CannotStart
from analogizer_service.settings import Settings, is_loopback

log = logging.getLogger(__name__)


def settle_api_key(settings: Settings, replica: bool) -> SecretStr | None:
    if settings.api_key is not None:
        if settings.api_key == settings.predict_key:
            raise CannotStart("ANALOGIZER_PREDICT_KEY must differ from ANALOGIZER_API_KEY.")
        return settings.api_key
    reason = _why_needed(settings)
    if reason is None:
        return None
    if replica:
        raise CannotStart(
            f"A key is needed because {reason}, and replicas must share it: set "
            "ANALOGIZER_API_KEY to the same secret on each."
        )
    path = settings.data_dir.resolve() / "api-key"
    key = _kept_key(path)
    log.warning("Requests need a key because %s. The key is in %s", reason, path)
    return SecretStr(key)


def _why_needed(settings: Settings) -> str | None:
    if not is_loopback(settings.host):
        return f"the server listens on {settings.host}"
    if settings.predict_key is not None:
        return "a predict key is set"
    if "*" in settings.cors_origins + settings.allowed_hosts:
        return "any origin or host is allowed"
    return None


def _kept_key(path: Path) -> str:
    if not path.exists():
        # The temporary file is for its owner only, and a link appears whole or not at all.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
            file.write(secrets.token_urlsafe(32) + "\n")
            file.flush()
            os.fsync(file.fileno())
            with suppress(FileExistsError):
                os.link(file.name, path)
    path.chmod(0o600)
    key = path.read_text().strip()
    if not key:
        raise CannotStart(f"{path} is empty: delete it to have a new key made.")
    return key

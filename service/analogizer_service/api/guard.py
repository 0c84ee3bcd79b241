"""Who may ask: the Host header, the site a browser acts for, and the key."""

import hmac
from collections.abc import Mapping
from typing import Any

from flask import Response

from analogizer_service.api.replies import no_content
from analogizer_service.api.routing import Access, Route
from analogizer_service.errors import CrossSite, Forbidden, ForeignHost, Unauthorized
from analogizer_service.settings import Settings, is_loopback

Environ = Mapping[str, Any]

_PROBES = ("/healthz", "/readyz")


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._on_loopback = is_loopback(settings.host)
        self._hosts = settings.allowed_hosts
        self._any_host = "*" in self._hosts or not (self._hosts or self._on_loopback)
        self._origins = settings.cors_origins
        keys = ((settings.api_key, Access.FULL), (settings.predict_key, Access.PREDICT))
        self._keys = [(key.get_secret_value().encode(), gives) for key, gives in keys if key]

    def check(self, environ: Environ, route: Route | None) -> Response | None:
        """Raise unless the request may go on. A browser's preflight is answered here."""
        # An unknown route is told apart only for those who hold some key.
        needed = Access.PREDICT if route is None else route.access
        self._check_host(environ)
        self._check_site(environ, needed)
        if environ["REQUEST_METHOD"] == "OPTIONS" and self._listed(environ.get("HTTP_ORIGIN")):
            return _preflight_reply()
        if self._keys and needed > Access.OPEN:
            self._check_key(environ, needed)
        return None

    def cors_headers(self, environ: Environ) -> list[tuple[str, str]]:
        if not self._origins:
            return []
        origin = environ.get("HTTP_ORIGIN", "")
        if not self._listed(origin):
            return [("Vary", "Origin")]
        return [
            ("Vary", "Origin"),
            ("Access-Control-Allow-Origin", "*" if "*" in self._origins else origin),
            ("Access-Control-Expose-Headers", "*"),
        ]

    def _listed(self, origin: str | None) -> bool:
        return bool(origin) and (origin in self._origins or "*" in self._origins)

    def _check_host(self, environ: Environ) -> None:
        """A page that points its own name at our address still sends that name as Host."""
        if self._any_host or "HTTP_HOST" not in environ:
            return
        host = _without_port(environ["HTTP_HOST"].lower())
        if is_loopback(host) or host in self._hosts:
            return
        # Orchestrators probe a container by an address that nobody can list beforehand.
        if not self._on_loopback and environ["PATH_INFO"] in _PROBES:
            return
        raise ForeignHost(
            f"This server does not answer for the host {host[:100]!r}. Use one of its own "
            "names, or list this one in ANALOGIZER_ALLOWED_HOSTS."
        )

    def _check_site(self, environ: Environ, needed: Access) -> None:
        origin, site = environ.get("HTTP_ORIGIN"), environ.get("HTTP_SEC_FETCH_SITE")
        if site is not None:
            own = site in ("same-origin", "none")
        else:
            own = origin is None or origin.partition("://")[2] == environ.get("HTTP_HOST")
        follows_link = needed is Access.OPEN and environ.get("HTTP_SEC_FETCH_MODE") == "navigate"
        if not (own or follows_link or self._listed(origin)):
            raise CrossSite(
                "A page from another site may not call this server. To allow it, list its "
                "origin in ANALOGIZER_CORS_ORIGINS."
            )

    def _check_key(self, environ: Environ, needed: Access) -> None:
        scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("This server needs a key. Send 'Authorization: Bearer <key>'.")
        offered = token.strip().encode("latin-1")
        given = [gives for key, gives in self._keys if hmac.compare_digest(offered, key)]
        if not given:
            raise Unauthorized("The key is not one of this server's. Check it and try again.")
        if given[0] < needed:
            raise Forbidden("The predict key allows only predictions. Use the API key here.")


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).strip("[]")


def _preflight_reply() -> Response:
    response = no_content()
    response.headers["Access-Control-Allow-Methods"] = "GET, POST, PUT, DELETE"
    # The wildcard covers every header but Authorization.
    response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type, *"
    response.headers["Access-Control-Max-Age"] = "600"
    return response

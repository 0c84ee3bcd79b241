"""The ways a protocol's path names a version, and the models there are."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from flask import Blueprint
from typing_extensions import TypedDict

from analogizer_service.api.context import services
from analogizer_service.api.routing import Access, View, route
from analogizer_service.errors import NotFound
from analogizer_service.protocols.dialects import INFERENCE
from analogizer_service.store.records import ModelEntry

_PAGE = 10_000


class ModelNames(TypedDict):
    models: list[str]


def model_route(
    blueprint: Blueprint, method: str, suffix: str, *selectors: str, **declared: Any
) -> Callable[[View], View]:
    """Register a view of `ref` at /models/<ref>, and again for each selector.

    The selector "version" adds /models/<name>/versions/<version>, which means name@version.
    """
    defaults = {"access": Access.PREDICT, "error_reply": INFERENCE}
    declared = defaults | declared | {"errors": [NotFound, *declared.get("errors", ())]}

    def register(view: View) -> View:
        route(blueprint, method, f"/models/<ref>{suffix}", **declared)(view)
        for selector in selectors:
            rule = f"/models/<name>/{selector}s/<{selector}>{suffix}"
            summary = {"summary": f"{declared['summary']}, by {selector}"}
            route(blueprint, method, rule, **declared | summary)(_selecting(view, selector))
        return view

    return register


def stored_models() -> Iterator[ModelEntry]:
    for offset in count(step=_PAGE):
        page = services().store.models.list(offset, _PAGE)
        yield from page["items"]
        if offset + _PAGE >= page["total"]:
            return


def live_names() -> ModelNames:
    """The models that answer to their bare name."""
    return ModelNames(models=[entry["name"] for entry in stored_models() if entry["version"]])


def _selecting(view: View, selector: str) -> View:
    def selected(name: str, **path: str) -> Any:
        return view(f"{name}@{path[selector]}")

    selected.__name__, selected.__doc__ = f"{view.__name__}_by_{selector}", view.__doc__
    return selected

"""Names, and references to a version: `name`, `name@3` or `name@alias`."""

import re
from typing import NamedTuple

from analogizer.errors import InvalidInput, Location
from analogizer_service.errors import NotFound

LIVE = "live"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_NAME = re.compile(NAME_PATTERN)
_REF = re.compile(rf"({NAME_PATTERN})(?:@({NAME_PATTERN}))?")


class Ref(NamedTuple):
    name: str
    # A version's number or an alias. None for a bare name.
    selector: int | str | None


def parse_ref(ref: str) -> Ref:
    match = _REF.fullmatch(ref)
    if match is None:
        raise NotFound(
            f"There is no model {ref[:210]!r}. Refer to one as name, name@3 or name@alias."
        )
    name, selector = match.groups()
    return Ref(name, int(selector) if selector and selector.isdigit() else selector)


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def check_name(name: str, field: str = "name", within: Location = ("path",)) -> None:
    if not is_name(name):
        raise InvalidInput(
            f"{name[:110]!r} cannot be used as a name. Use up to 100 letters, digits, dots, dashes "
            "and underscores, starting with a letter or digit.",
            loc=[*within, field],
        )


def no_model(name: str) -> NotFound:
    return NotFound(f"There is no model named {name[:110]!r}. GET /api/v1/models lists them.")


def no_version(name: str, selector: int | str) -> NotFound:
    if isinstance(selector, int):
        return NotFound(
            f"The model {name!r} has no version {selector}. "
            f"GET /api/v1/models/{name}/versions lists them."
        )
    return NotFound(
        f"The model {name!r} has no alias {selector[:110]!r}. Ask for a version by number, as in "
        f"{name}@1, or set the alias with PUT /api/v1/models/{name}/aliases/{selector[:110]}."
    )

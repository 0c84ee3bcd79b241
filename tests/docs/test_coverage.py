"""Whatever a user can call, set or be told is in docs/."""

import re

import pytest

from analogizer.errors import AnalogizerError
from analogizer_service.api.problems import error_kinds
from analogizer_service.api.routing import PREFIX
from analogizer_service.errors import CannotStart
from analogizer_service.settings import ENV_PREFIX, Settings
from tests.docs.examples import PAGES, README


@pytest.fixture(scope="module")
def manual():
    return "\n".join(page.read_text() for page in PAGES if page != README)


def plain(path):
    """A path without the API's prefix, and without its parts' names."""
    return re.sub(r"\{\w+\}", "{}", path.removeprefix(PREFIX))


def test_every_route_is_documented(api, manual):
    paths = api.get("/openapi.json").json()["paths"]
    routes = {(method.upper(), plain(path)) for path in paths for method in paths[path]}
    mentions = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/[^\s`?]*)", manual)
    assert len(routes) > 40
    assert routes - {(method, plain(path)) for method, path in mentions} == set()


def test_every_setting_is_documented(manual):
    settings = {ENV_PREFIX + name.upper() for name in Settings.model_fields}
    assert settings - set(re.findall(rf"{ENV_PREFIX}\w+", manual)) == set()


def test_every_error_code_is_documented(manual):
    codes = error_kinds().keys() - {AnalogizerError.code, CannotStart.code}
    assert {"invalid_input", "not_found"} <= codes
    assert codes - set(re.findall(r"`(\w+)`", manual)) == set()

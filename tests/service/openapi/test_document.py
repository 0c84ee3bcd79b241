import re

import schemathesis

from analogizer.errors import AnalogizerError
from analogizer_service.api.problems import error_kinds
from analogizer_service.app import BLUEPRINTS
from analogizer_service.errors import CannotStart, MethodNotAllowed


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method, path, operation


def test_the_document_is_valid_openapi_3_1(document):
    assert document["openapi"].startswith("3.1.")
    schemathesis.openapi.from_dict(document).validate()


def test_every_route_is_an_operation_with_an_id_of_its_own(document):
    identifiers = [operation["operationId"] for *_, operation in operations(document)]
    registered = sum(len(blueprint.deferred_functions) for blueprint in BLUEPRINTS)
    assert len(set(identifiers)) == len(identifiers) == registered


def test_every_error_code_is_a_reply_of_some_route(document):
    codes = error_kinds().keys() - {AnalogizerError.code, CannotStart.code, MethodNotAllowed.code}
    examples = document["components"]["examples"].values()
    assert {example["value"].get("code") for example in examples} - {None} == codes


def test_every_json_body_has_an_example_that_works(document, points):
    tried = []
    with points.client() as client:
        for method, path, operation in operations(document):
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            if body is not None:
                parts = {each["name"]: each.get("example") for each in operation["parameters"]}
                reply = client.request(method, path.format_map(parts), json=body["example"])
                assert reply.is_success, f"{method} {path}: {reply.text}"
                tried.append(path)
    assert len(tried) > 10


def test_a_route_needs_a_key_exactly_if_the_document_says_so(document, points):
    with points.client(headers={}) as client:
        for method, path, operation in operations(document):
            reply = client.request(method, re.sub(r"\{\w+\}", "1", path))
            assert (reply.status_code == 401) == bool(operation["security"]), path

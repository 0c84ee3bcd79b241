"""Checks a payload against a pydantic model, and words the faults for users."""

from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from analogizer.errors import AnalogizerError, Fault, InvalidInput, Location

Model = TypeVar("Model", bound=BaseModel)

_MOST_FAULTS = 20
_MOST_IN_DETAIL = 3


def validate(model: type[Model], payload: Any) -> Model:
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        raise _invalid(error, model) from None


def _invalid(error: ValidationError, model: type[BaseModel]) -> AnalogizerError:
    found = error.errors(include_url=False)[:_MOST_FAULTS]
    cause = found[0].get("ctx", {}).get("error")
    if isinstance(cause, AnalogizerError):
        return cause
    faults = [Fault(loc=list(each["loc"]), message=_sentence(each, model)) for each in found]
    detail = " ".join(fault["message"] for fault in faults[:_MOST_IN_DETAIL])
    return InvalidInput(detail, errors=faults)


def _sentence(fault: ErrorDetails, model: type[BaseModel]) -> str:
    place = ".".join(str(part)[:100] for part in fault["loc"])
    subject = f"'{place}'" if place else "The body"
    match fault["type"]:
        case "missing":
            return f"{subject} is required."
        case "extra_forbidden":
            return f"{subject} is not known here. {_alternatives(fault['loc'], model)}"
        case "model_type" | "dict_type":
            return f"{subject} should be a JSON object."
        case "value_error":
            return f"{subject}: {str(fault['ctx']['error']).rstrip('.')}."
    expectation = fault["msg"].partition(" should ")[2].partition(", unable")[0]
    if not expectation:
        return f"{subject}: {fault['msg'].rstrip('.')}."
    given = fault["input"]
    if isinstance(given, str | int | float):
        return f"{subject} should {expectation}, not {given!r:.60}."
    return f"{subject} should {expectation}."


def _alternatives(loc: Location, model: type[BaseModel]) -> str:
    """Advice from the fields of the object that holds the unknown one."""
    if len(loc) > 1 and (outer := model.model_fields.get(str(loc[0]))):
        for kind in (outer.annotation, *get_args(outer.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                return _alternatives(loc[1:], kind)
    known = [field.alias or name for name, field in model.model_fields.items()]
    if close := get_close_matches(str(loc[-1])[:100], known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use only {', '.join(known)}." if known else "Leave it out."

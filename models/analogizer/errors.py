"""Every error that Analogizer raises on purpose. Each has a stable `code`."""

from collections.abc import Sequence
from typing import TypedDict

Location = Sequence[str | int]


class Fault(TypedDict):
    """One place that is wrong: a field, or a row and column."""

    loc: list[str | int]
    message: str


class AnalogizerError(Exception):
    """`detail` names the cause and the remedy; `errors` points at the places."""

    code = "error"

    def __init__(self, detail: str, loc: Location = (), errors: Sequence[Fault] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.errors = [Fault(loc=list(loc), message=detail), *errors] if loc else list(errors)


class Unreadable(AnalogizerError, ValueError):
    """The bytes are not what they claim to be: broken JSON, a cut body, a bad gzip stream."""

    code = "unreadable_body"


class OverLimit(AnalogizerError, ValueError):
    """The input is larger than a limit allows."""

    code = "over_limit"


class InvalidInput(AnalogizerError, ValueError):
    """A field or parameter is unknown, missing, of the wrong type or out of range."""

    code = "invalid_input"


class InvalidTable(InvalidInput):
    """Rows, cells or labels that cannot be used as they are."""

    code = "invalid_table"


class AmbiguousTable(InvalidTable):
    """A table with several readings; an option settles which is meant."""

    code = "ambiguous_table"


class InvalidModelFile(InvalidInput):
    """A model file that is cut, altered, inconsistent or from a newer release."""

    code = "invalid_model_file"


class NotConverged(AnalogizerError, RuntimeError):
    """The fit did not reach its tolerance within its time limit, or within float64."""

    code = "not_converged"


class NotSeparable(AnalogizerError, ValueError):
    """A hard margin was asked for, and no boundary separates the classes."""

    code = "not_separable"


class Stopped(AnalogizerError):
    """The caller stopped the fit."""

    code = "cancelled"

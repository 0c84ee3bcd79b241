"""What a user may say about a table."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from analogizer.table.columns import Mark, Order


def _split(value: Any) -> Any:
    return [part for part in value.split(",") if part] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_split)]
_COLUMN_LISTS = ("ignore", "keep", "categorical", "numeric")


class Options(BaseModel):
    """How to read a table. In a query, a list is written with commas: `ignore=a,b`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str | None = Field(None, description="The column of labels.")
    weight: str | None = Field(None, description="The column of row weights.")
    id: str | None = Field(None, description="The column of row ids.")
    ignore: Names = Field([], description="Columns to leave out.")
    keep: Names = Field([], description="Columns to use although they would be left out.")
    categorical: Names = Field([], description="Columns whose numeric codes are categories.")
    numeric: Names = Field([], description="Columns of numbers, in which any text is missing.")
    missing: Names | None = Field(
        None, description="The texts that mean a missing value, in place of NA, ? and the like."
    )
    decimal: Mark | None = Field(None, description="The decimal mark.")
    dates: Order | None = Field(
        None, description="Whether the day or the month comes first in a date."
    )
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    delimiter: Literal[",", ";", "|", "comma", "semicolon", "tab", "pipe", "space"] | None = Field(
        None, description="What separates the cells of a text file."
    )
    skip: int | None = Field(
        None, ge=0, le=10_000, description="The number of lines above the table."
    )
    ragged: Literal["pad", "skip"] | None = Field(
        None, description="Fill short rows with missing values, or leave out uneven rows."
    )
    sheet: str | None = Field(None, description="The worksheet of an xlsx file.")
    features: int | None = Field(
        None, ge=1, description="The number of features of a LIBSVM file, if it omits the last."
    )

    def given(self) -> dict[str, Any]:
        if not self.model_fields_set:
            return {}
        return self.model_dump(include=set(Options.model_fields), exclude_defaults=True)

    def named_columns(self) -> list[str]:
        roles = [name for name in (self.label, self.id, self.weight) if name is not None]
        return [*roles, *self.ignore, *self.keep, *self.categorical, *self.numeric]

    def with_whole_names(self, columns: Sequence[str]) -> "Options":
        """Join again the names of `columns` that were split at commas of their own."""
        lists = {key: given for key in _COLUMN_LISTS if len(given := getattr(self, key)) > 1}
        wholes = [_split(name) for name in columns if "," in name] if lists else []
        if not wholes:
            return self
        wholes.sort(key=len, reverse=True)
        return self.model_copy(update={key: _rejoined(lists[key], wholes) for key in lists})


def _rejoined(parts: list[str], wholes: list[list[str]]) -> list[str]:
    names, at = [], 0
    while at < len(parts):
        whole = next((w for w in wholes if w and parts[at : at + len(w)] == w), [parts[at]])
        names.append(",".join(whole))
        at += len(whole)
    return names


NO_OPTIONS = Options()

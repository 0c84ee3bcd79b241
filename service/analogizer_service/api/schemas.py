"""Payloads that several routes share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from analogizer.errors import InvalidInput


class Payload(BaseModel):
    """A query or body that refuses unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NoQuery(Payload):
    pass


class Paging(Payload):
    offset: int = Field(0, ge=0, le=2**31 - 1, description="How many items to skip.")
    limit: int = Field(100, ge=0, le=10_000, description="The most items to return.")


class Source(Payload):
    """Labelled rows: give `dataset` or `data`."""

    dataset: str | None = Field(None, description="The name of a stored dataset.")
    # The table readers check it, and name the row and column of a fault.
    data: Annotated[dict[str, Any] | list[Any] | None, SkipValidation] = Field(
        None, description="A JSON table."
    )
    label: str | None = Field(None, description="The column of labels, if not the table's own.")

    def require_one(self) -> None:
        if (self.dataset is None) == (self.data is None):
            raise InvalidInput(
                "Give exactly one of 'dataset', the name of a stored dataset, and 'data', a JSON "
                "table.",
                loc=["dataset"],
            )

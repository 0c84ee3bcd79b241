"""Payloads that several routes share."""

from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

Item = TypeVar("Item")


class Payload(BaseModel):
    """A query or body that refuses unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NoQuery(Payload):
    pass


class Paging(Payload):
    offset: int = Field(0, ge=0, le=2**31 - 1, description="How many items to skip.")
    limit: int = Field(100, ge=0, le=10_000, description="The most items to return.")


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    total: int

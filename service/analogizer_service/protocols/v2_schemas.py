"""The messages of the Open Inference Protocol. Requests may hold fields that we pass over."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, Field, WithJsonSchema
from typing_extensions import TypedDict

Datatype = Literal[
    "BOOL",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FP16",
    "BF16",
    "FP32",
    "FP64",
    "BYTES",
]
Size = Annotated[int, Field(strict=True, ge=0, lt=2**31)]
# A long list is checked where it becomes an array, so that it is walked only once.
Values = Annotated[Any, WithJsonSchema({"type": "array", "items": {}})]


class InputParameters(BaseModel):
    binary_data_size: Size | None = Field(None, description="Its bytes' length, after the JSON.")


class InputTensor(BaseModel):
    """All the rows as one matrix, or the column that `name` names."""

    name: str
    shape: list[Size] = Field(min_length=1, max_length=4)
    datatype: Datatype
    parameters: InputParameters | None = None
    data: Values = Field(None, description="Row by row, flat or nested. Null is a missing value.")


class OutputParameters(BaseModel):
    binary_data: bool | None = Field(None, description="Send this output as bytes.")
    classification: int | None = Field(None, description="Not supported.")
    shared_memory_region: str | None = Field(None, description="Not supported.")


class RequestedOutput(BaseModel):
    name: str = Field(description="`predict`, `decision_function` or `predict_proba`.")
    parameters: OutputParameters | None = None


class InferParameters(BaseModel):
    binary_data_output: bool = Field(False, description="Send the outputs as bytes.")


class InferRequest(BaseModel):
    id: str | None = Field(None, description="Returned in the reply.")
    parameters: InferParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1, fail_fast=True)
    outputs: list[RequestedOutput] | None = Field(
        None, max_length=3, description="`predict` if none is named."
    )


class BinarySize(TypedDict):
    binary_data_size: int


class OutputTensor(TypedDict):
    name: str
    datatype: str
    shape: list[int]
    data: NotRequired[list[Any]]
    parameters: NotRequired[BinarySize]


class InferWarnings(TypedDict):
    warnings: str


class InferReply(TypedDict):
    model_name: str
    model_version: str
    id: NotRequired[str]
    parameters: NotRequired[InferWarnings]
    outputs: list[OutputTensor]


class ServerMetadata(TypedDict):
    name: str
    version: str
    extensions: list[str]


class ServerLive(TypedDict):
    live: bool


class ServerReady(ServerLive):
    ready: bool


class ModelReady(TypedDict):
    name: str
    ready: bool


class TensorMetadata(TypedDict):
    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(TypedDict):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class TensorConfig(TypedDict):
    name: str
    data_type: str
    dims: list[int]


class ModelConfig(TypedDict):
    """The metadata again, in the form of Triton's model configuration."""

    name: str
    platform: str
    max_batch_size: int
    input: list[TensorConfig]
    output: list[TensorConfig]


class IndexEntry(TypedDict):
    name: str
    version: str
    state: Literal["READY"]
    reason: str

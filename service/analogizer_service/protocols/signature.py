"""A model's inputs and outputs, described as tensors."""

from analogizer.model import Model
from analogizer_service.protocols.outputs import PREDICT, output_shapes
from analogizer_service.protocols.tensors import label_datatype
from analogizer_service.protocols.v2_schemas import TensorMetadata

MATRIX = "input-0"


def input_tensors(model: Model) -> list[TensorMetadata]:
    """One matrix if every feature is a number, else a tensor for each column."""
    columns = model.columns
    if all(column.kind == "number" for column in columns):
        width = sum(column.width for column in columns)
        return [TensorMetadata(name=MATRIX, datatype="FP64", shape=[-1, width])]
    return [
        TensorMetadata(
            name=column.name,
            datatype="FP64" if column.kind == "number" else "BYTES",
            shape=[-1] if column.width == 1 else [-1, column.width],
        )
        for column in columns
    ]


def output_tensors(model: Model) -> list[TensorMetadata]:
    labels = label_datatype(model.classes)
    return [
        TensorMetadata(name=name, datatype=labels if name == PREDICT else "FP64", shape=shape)
        for name, shape in output_shapes(model).items()
    ]

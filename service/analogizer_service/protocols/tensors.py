"""The Open Inference Protocol's tensors, as JSON lists or as bytes, to and from arrays."""

import math
import struct
from contextlib import suppress
from itertools import chain
from typing import Any, NoReturn

import numpy as np

from analogizer.errors import InvalidInput, OverLimit
from analogizer_service.protocols.v2_schemas import InputTensor

# Each is a format of both numpy and struct.
_CODES = {
    "BOOL": "?",
    "UINT8": "B",
    "UINT16": "H",
    "UINT32": "I",
    "UINT64": "Q",
    "INT8": "b",
    "INT16": "h",
    "INT32": "i",
    "INT64": "q",
    "FP16": "e",
    "BF16": "H",
    "FP32": "f",
    "FP64": "d",
}
_DTYPES = {datatype: np.dtype(f"<{code}") for datatype, code in _CODES.items()}
_FLOATS = ("FP16", "BF16", "FP32", "FP64")
_LENGTH = struct.Struct("<I")


def read_tensors(
    tensors: list[InputTensor], binary: memoryview, max_cells: int
) -> dict[str, np.ndarray]:
    """`binary` holds the bytes of each tensor that gives a `binary_data_size`, in their order."""
    arrays: dict[str, np.ndarray] = {}
    start, cells = 0, 0
    for tensor in tensors:
        if tensor.name in arrays:
            _refuse(tensor, "is given twice. Send each input once")
        count = math.prod(tensor.shape)
        if (cells := cells + count) > max_cells:
            raise OverLimit(
                f"The inputs' shapes make more than the limit of {max_cells:,} cells. Send the "
                "rows in several requests, or raise ANALOGIZER_MAX_CELLS."
            )
        if 0 in tensor.shape[1:]:
            _refuse(tensor, f"has the shape {tensor.shape}, whose rows are empty. Send some values")
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if (size is None) == (tensor.data is None):
            _refuse(tensor, "needs either 'data' or the parameter 'binary_data_size', not both")
        if size is None:
            values = _from_json(tensor, count)
        else:
            values = _from_bytes(tensor, count, size, binary[start : start + size])
            start += size
        arrays[tensor.name] = values.reshape(tensor.shape)
    if start != len(binary):
        raise InvalidInput(
            f"{len(binary):,} bytes follow the JSON, but the inputs' binary_data_size adds up to "
            f"{start:,}. Check Inference-Header-Content-Length and each size."
        )
    return arrays


def label_datatype(classes: list[Any]) -> str:
    """Labels keep their JSON type. An integer too large for INT64 is sent as text."""
    kinds = set(map(type, classes))
    if kinds == {bool}:
        return "BOOL"
    if kinds == {int} and classes[0] >= -(2**63) and classes[-1] < 2**63:
        return "INT64"
    return "FP64" if float in kinds else "BYTES"


def to_bytes(values: Any, datatype: str) -> bytes:
    """`values` are a flat array of the datatype, or a list of labels."""
    if isinstance(values, np.ndarray):
        return values.astype(_DTYPES[datatype], copy=False).tobytes()
    if datatype != "BYTES":
        return struct.pack(f"<{len(values)}{_CODES[datatype]}", *values)
    packed = {text: _LENGTH.pack(len(raw := text.encode())) + raw for text in set(values)}
    return b"".join(map(packed.__getitem__, values))


def _from_bytes(tensor: InputTensor, count: int, size: int, raw: memoryview) -> np.ndarray:
    if len(raw) < size:
        _refuse(
            tensor,
            f"has a binary_data_size of {size:,}, but only {len(raw):,} bytes are left for it. "
            "Send them after the JSON, and the JSON's length as Inference-Header-Content-Length",
        )
    if tensor.datatype == "BYTES":
        return np.array(_texts(tensor, count, bytes(raw)), object)
    dtype = _DTYPES[tensor.datatype]
    if size != count * dtype.itemsize:
        _refuse(
            tensor,
            f"has {size:,} bytes, but the shape {tensor.shape} of {tensor.datatype} takes "
            f"{count * dtype.itemsize:,}. Check the shape and the datatype",
        )
    if tensor.datatype == "BOOL":
        return np.frombuffer(raw, np.uint8) != 0
    values = np.frombuffer(raw, dtype)
    if tensor.datatype == "BF16":  # the upper half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values


def _texts(tensor: InputTensor, count: int, raw: bytes) -> list[str]:
    texts: list[str] = []
    end = 0
    try:
        while end + _LENGTH.size <= len(raw) and len(texts) < count:
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(raw, end)[0]
            texts.append(raw[start:end].decode())
    except UnicodeDecodeError:
        _refuse(tensor, f"is not UTF-8 text at element {len(texts):,}. Encode it as UTF-8")
    if len(texts) != count or end != len(raw):
        _refuse(
            tensor,
            f"has {len(raw):,} bytes, which are not the {count:,} elements of the shape "
            f"{tensor.shape}. Write each as its length in 4 bytes, little-endian, then its text",
        )
    return texts


def _from_json(tensor: InputTensor, count: int) -> np.ndarray:
    values = _flattened(tensor)
    if len(values) != count:
        _refuse(
            tensor,
            f"has {len(values):,} values, but the shape {tensor.shape} takes {count:,}. "
            "Correct the one or the other",
        )
    if tensor.datatype not in ("BOOL", "BYTES"):
        # Unlike numpy, struct takes no text as a number, and no fraction as an integer.
        code = "d" if tensor.datatype in _FLOATS else _CODES[tensor.datatype]
        with suppress(struct.error, OverflowError):
            return np.frombuffer(struct.pack(f"<{count}{code}", *values), f"<{code}")
    _check_values(tensor, values)
    return np.array(values, np.float64 if tensor.datatype in _FLOATS else object)


def _flattened(tensor: InputTensor) -> list[Any]:
    """The data may be flat, or nested as the shape says."""
    values = tensor.data
    if not isinstance(values, list):
        _refuse(tensor, "has 'data' that is not a list. Send its values in a list, row by row")
    for length in tensor.shape[1:]:
        if not (values and isinstance(values[0], list)):
            break
        if not all(isinstance(part, list) and len(part) == length for part in values):
            _refuse(tensor, f"is not nested as its shape {tensor.shape} says. Correct its lists")
        values = list(chain.from_iterable(values))
    return values


def _check_values(tensor: InputTensor, values: list[Any]) -> None:
    kinds: tuple[type, ...]
    low: float = -float(np.finfo(np.float64).max)
    high: float = -low
    if tensor.datatype in ("BOOL", "BYTES"):
        kinds = (bool,) if tensor.datatype == "BOOL" else (str,)
    elif tensor.datatype in _FLOATS:
        kinds = (int, float)
    else:
        bounds = np.iinfo(_DTYPES[tensor.datatype])
        kinds, low, high = (int,), bounds.min, bounds.max
    for position, value in enumerate(values):
        kind = type(value)
        if value is not None and (kind not in kinds or (kind is int and not low <= value <= high)):
            _refuse(
                tensor,
                f"has {value!r:.60} at element {position:,}, which is not a {tensor.datatype} "
                "value. Correct it or the datatype; text needs BYTES",
            )


def _refuse(tensor: InputTensor, fault: str) -> NoReturn:
    raise InvalidInput(f"The input {tensor.name[:100]!r} {fault}.")

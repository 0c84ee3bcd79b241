"""The model file's envelope: safetensors arrays under a JSON header, a version and a checksum."""

import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import safetensors.numpy
import xxhash

from analogizer.errors import InvalidModelFile
from analogizer.learner import Arrays

FORMAT = "analogizer-model"
FORMAT_VERSION = 1

_DTYPES = {"F64": "<f8", "F32": "<f4", "I64": "<i8", "I32": "<i4", "U8": "u1", "BOOL": "?"}


def pack(description: dict[str, Any], arrays: Arrays) -> bytes:
    text = orjson.dumps(description).decode()
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {"format": FORMAT, "format_version": str(FORMAT_VERSION), "model": text}
    return safetensors.numpy.save(arrays, header | {"checksum": _checksum(text, arrays)})


def unpack(path: Path, verify: bool = True) -> tuple[dict[str, Any], Arrays]:
    """The description, and read-only arrays mapped from the file."""
    header, arrays = _map(path)
    if header.get("format") != FORMAT or not header.keys() >= {
        "format_version",
        "model",
        "checksum",
    }:
        raise InvalidModelFile(
            "This is a safetensors file, but not a model exported by Analogizer."
        )
    if header["format_version"] != str(FORMAT_VERSION):
        raise InvalidModelFile(
            f"The model file has format version {header['format_version'][:20]}, and this release "
            f"reads up to version {FORMAT_VERSION}. It comes from a newer release: upgrade."
        )
    if verify and header["checksum"] != _checksum(header["model"], arrays):
        raise InvalidModelFile(
            "The model file does not match its checksum: it was altered or damaged. "
            "Export it again."
        )
    return orjson.loads(header["model"]), arrays


def _map(path: Path) -> tuple[dict[str, str], Arrays]:
    with path.open("rb") as file:
        try:
            # The library checks the layout, but would hand out copies of the arrays.
            with safetensors.safe_open(path, "numpy"):
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except safetensors.SafetensorError as error:
            raise InvalidModelFile(
                "The file is cut short or damaged, or is not an Analogizer model. "
                "Export the model again, and send the whole file."
            ) from error
    start = 8 + int.from_bytes(data[:8], "little")
    entries = orjson.loads(data[8:start])
    header = entries.pop("__metadata__", None) or {}
    if header.get("format") != FORMAT or header.get("format_version") != str(FORMAT_VERSION):
        return header, {}
    return header, {name: _array(data, start, entry) for name, entry in entries.items()}


def _array(data: mmap.mmap, start: int, entry: dict[str, Any]) -> np.ndarray:
    shape, offset = entry["shape"], start + entry["data_offsets"][0]
    array = np.frombuffer(data, _DTYPES[entry["dtype"]], math.prod(shape), offset).reshape(shape)
    return np.require(array, requirements="A")


def _checksum(text: str, arrays: Arrays) -> str:
    digest = xxhash.xxh3_128(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(orjson.dumps([name, array.dtype.str, array.shape]))
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()

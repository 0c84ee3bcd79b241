"""A table as JSON values and plain arrays, from which any rows can be read without the rest.

Every coded column (categories, spellings, labels, ids) is one row of `codes`. Their levels lie end
to end in `levels`, each as JSON followed by a comma; `level_starts` gives each one's first byte.
"""

from dataclasses import fields
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from pydantic import BaseModel, NonNegativeInt

from analogizer.errors import InvalidModelFile
from analogizer.learner import Arrays
from analogizer.table.columns import Coded, Column, Positions
from analogizer.table.roles import json_type

if TYPE_CHECKING:
    from analogizer.table.table import Table

_DEFAULTS = {field.name: field.default for field in fields(Column)[2:]}


class _Meta(BaseModel):
    columns: list[Column]
    label: str | None
    id_column: str | None
    weight_column: str | None
    layout: list[str] | None
    warnings: list[str]
    sparse: bool
    spelled: list[str]
    unspelled: list[str]
    has_labels: bool
    has_ids: bool
    n_levels: list[NonNegativeInt]


def pack_columns(columns: list[Column]) -> list[dict[str, Any]]:
    """JSON for `Column(**...)`."""
    return [
        {"name": column.name, "kind": column.kind}
        | {
            key: value
            for key, usual in _DEFAULTS.items()
            if (value := getattr(column, key)) != usual
        }
        for column in columns
    ]


def pack(table: "Table") -> tuple[dict[str, Any], Arrays]:
    spelled = {name: coded for name, coded in table.spellings.items() if coded}
    coded = [table.categories[c.name] for c in table.columns if not c.is_numeric]
    coded += [*spelled.values(), *([table.labels] if table.labels else [])]
    if table.ids is not None:
        coded.append(Coded(np.arange(table.n_rows, dtype=np.int32), table.ids))
    levels = list(map(orjson.dumps, chain.from_iterable(each.levels for each in coded)))
    sizes = np.fromiter(map(len, levels), np.int64, len(levels)) + 1
    meta = {
        "columns": pack_columns(table.columns),
        **{key: getattr(table, key) for key in _PLAIN_FIELDS},
        "spelled": list(spelled),
        "unspelled": [name for name in table.spellings if name not in spelled],
        "has_labels": table.labels is not None,
        "has_ids": table.ids is not None,
        "n_levels": [len(each.levels) for each in coded],
    }
    codes = np.array([each.codes for each in coded], np.int32)
    arrays: Arrays = {
        "numbers": np.ascontiguousarray(table.numbers),
        "codes": codes.reshape(len(coded), table.n_rows),
        "levels": np.frombuffer(b",".join([*levels, b""]), np.uint8),
        "level_starts": np.concatenate([[0], sizes.cumsum()]),
    }
    if table.weights is not None:
        arrays["weights"] = table.weights
    return meta, arrays


_PLAIN_FIELDS = ("label", "id_column", "weight_column", "layout", "warnings", "sparse")


def unpack(meta: dict[str, Any], arrays: Arrays, positions: Positions | None) -> dict[str, Any]:
    """The arguments of `Table`."""
    try:
        return _unpack(_Meta.model_validate(meta), arrays, positions)
    except (ValueError, KeyError, IndexError, TypeError, OverflowError) as error:
        raise InvalidModelFile(
            "The rows in the file do not fit their description. Export the model again."
        ) from error


def _unpack(meta: _Meta, arrays: Arrays, positions: Positions | None) -> dict[str, Any]:
    rows: Any = slice(None) if positions is None else np.asarray(positions, np.intp)
    _check_shapes(meta, arrays)
    numbers = arrays["numbers"][rows].astype(np.float64, copy=False)
    weights = arrays["weights"][rows] if "weights" in arrays else None
    _require(not np.isinf(numbers).any())
    _require(weights is None or bool((np.isfinite(weights) & (weights >= 0)).all()))
    starts = accumulate(meta.n_levels, initial=0)
    coded = [
        _read_coded(arrays, codes[rows], start, n_levels, whole=positions is None)
        for codes, start, n_levels in zip(arrays["codes"], starts, meta.n_levels, strict=False)
    ]
    ids = coded.pop().values() if meta.has_ids else None
    labels = coded.pop() if meta.has_labels else None
    spellings: dict[str, Coded | None] = {name: coded.pop() for name in reversed(meta.spelled)}
    names = [column.name for column in meta.columns if not column.is_numeric]
    _require(all({str}.issuperset(map(type, each.levels)) for each in coded))
    if labels:
        _require(all(map(json_type, labels.levels)) and labels.levels == sorted(set(labels.levels)))
    return {
        "columns": meta.columns,
        "numbers": numbers,
        "categories": dict(zip(names, coded, strict=True)),
        "labels": labels,
        "ids": ids,
        "weights": weights,
        "spellings": dict.fromkeys(meta.unspelled) | spellings,
        **{key: getattr(meta, key) for key in _PLAIN_FIELDS},
    }


def _check_shapes(meta: _Meta, arrays: Arrays) -> None:
    numbers, codes, starts = arrays["numbers"], arrays["codes"], arrays["level_starts"]
    n_rows = len(numbers)
    width = sum(column.width for column in meta.columns if column.is_numeric)
    _require(numbers.shape == (n_rows, width) and numbers.dtype.kind in "fiu")
    _require(codes.shape == (len(meta.n_levels), n_rows) and codes.dtype == np.int32)
    _require(starts.shape == (sum(meta.n_levels) + 1,) and starts.dtype == np.int64)
    _require(arrays["levels"].shape == (starts[-1],) and arrays["levels"].dtype == np.uint8)
    _require(len({column.name for column in meta.columns}) == len(meta.columns))
    for column in meta.columns:
        is_list = column.holds == "list"
        _require(column.width >= 1 and column.kind == "number" if is_list else column.width == 1)
    if "weights" in arrays:
        _require(arrays["weights"].shape == (n_rows,) and arrays["weights"].dtype == np.float64)


def _read_coded(arrays: Arrays, codes: Any, first: int, n_levels: int, whole: bool) -> Coded:
    _require(codes.size == 0 or (codes.min() >= -1 and codes.max() < n_levels))
    text, starts = memoryview(arrays["levels"].data), arrays["level_starts"]
    if whole:
        spans = [(starts[first], starts[first + n_levels])]
    else:
        used = np.unique(codes[codes >= 0]).astype(np.int64)
        codes = np.where(codes < 0, -1, used.searchsorted(codes)).astype(np.int32)
        spans = list(zip(starts[first + used], starts[first + used + 1], strict=True))
        n_levels = len(used)
    *levels, _ = orjson.loads(b"".join([b"[", *(text[a:b] for a, b in spans), b"0]"]))
    _require(len(levels) == n_levels and {list, dict}.isdisjoint(map(type, levels)))
    return Coded(codes, levels)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("inconsistent table")

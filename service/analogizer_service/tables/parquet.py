"""Parquet."""

from typing import Any

import numpy as np
import polars as pl

from analogizer.errors import AnalogizerError, Unreadable
from analogizer.limits import Limits
from analogizer.table import Cells, Coded, Options, column_cells
from analogizer_service.tables.parquet_process import to_arrow


def read_parquet(data: bytes, options: Options, limits: Limits, max_bytes: int) -> Cells:
    try:
        frame = pl.read_ipc_stream(to_arrow(data, limits, max_bytes))
        columns = {series.name: _values(series) for series in frame.iter_columns()}
    except AnalogizerError:
        raise
    except (Exception, pl.exceptions.PanicException):
        raise Unreadable(
            "The Parquet file is cut short or damaged, or has a type that cannot be read. "
            "Write it again, or send CSV."
        ) from None
    return column_cells(columns, options, limits)


def _values(series: pl.Series) -> Any:
    """An array where that keeps the values' type, else a list."""
    dtype = series.dtype
    if dtype.is_float() or dtype.is_decimal():
        return (series if dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()
    if dtype.is_integer() and not series.has_nulls() and dtype not in (pl.Int128, pl.UInt128):
        return series.to_numpy()
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _texts(series.cast(pl.String))
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric() and len(series):
        lists = series.cast(pl.List(pl.Float64))
        if not lists.has_nulls() and lists.list.len().n_unique() == 1 and len(lists[0]) > 1:
            return lists.explode().to_numpy().reshape(len(series), -1)
        return [None if cell is None else np.asarray(cell) for cell in lists]
    return series.to_list()


def _texts(series: pl.Series) -> list[Any]:
    """Equal texts are one object, as they are one entry in the file."""
    levels = series.drop_nulls().unique()
    codes = series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
    return Coded(codes.to_numpy(), levels.to_list()).values()

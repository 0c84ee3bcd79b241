"""Parquet."""

import io
from typing import Any

import numpy as np
import polars as pl

from analogizer.errors import AnalogizerError, Unreadable
from analogizer.limits import Limits
from analogizer.table import Cells, Options, column_cells
from analogizer.table.cells import check_size
from analogizer_service.tables.blocks import coded_text


def read_parquet(data: bytes, options: Options, limits: Limits) -> Cells:
    try:
        frame = _read_frame(data, limits)
        columns = {series.name: _values(series) for series in frame.iter_columns()}
    except AnalogizerError:
        raise
    except (Exception, pl.exceptions.PanicException):
        raise Unreadable(
            "The Parquet file is cut short or damaged, or has a type that cannot be read. "
            "Write it again, or send CSV."
        ) from None
    return column_cells(columns, options, limits)


def _read_frame(data: bytes, limits: Limits) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(data))
    n_rows = scan.select(pl.len()).collect().item()
    check_size(n_rows, len(scan.collect_schema()), limits)
    first = scan.head(1).collect()
    lists = [series for series in first.iter_columns() if _is_list(series)]
    width = first.width + sum(len(series.explode()) - 1 for series in lists)
    check_size(n_rows, width, limits)
    return scan.collect()


def _is_list(series: pl.Series) -> bool:
    return isinstance(series.dtype, pl.List | pl.Array)


def _values(series: pl.Series) -> Any:
    """An array where that keeps the values' type, else a list."""
    dtype = series.dtype
    if dtype.is_float() or dtype.is_decimal():
        return series.cast(pl.Float64).to_numpy()
    if dtype.is_integer() and not series.has_nulls() and dtype not in (pl.Int128, pl.UInt128):
        return series.to_numpy()
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return coded_text(series.cast(pl.String)).values()
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric() and len(series):
        lists = series.cast(pl.List(pl.Float64))
        if not lists.has_nulls() and lists.list.len().n_unique() == 1 and len(lists[0]) > 1:
            return lists.explode().to_numpy().reshape(len(series), -1)
        return [None if cell is None else np.asarray(cell) for cell in lists]
    return series.to_list()

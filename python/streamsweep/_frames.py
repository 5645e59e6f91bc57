"""Converts any library's data frames, and arrays with missing cells, to Arrow tables for the column encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from . import _convert, _native

FEW_ROWS, FEW_COLUMNS = 1000, 8


def as_given(X: Any) -> Any:
    """Converts a non-pandas frame to an Arrow table, which exposes its column names. Leaves anything else alone."""
    is_other = hasattr(X, "__arrow_c_stream__") and not isinstance(X, pd.DataFrame | pd.Series | pa.Table)
    return pa.table(X) if is_other and len(getattr(X, "shape", "xy")) == 2 else X


def names(X: Any) -> list[Any] | None:
    if isinstance(X, pa.Table):
        return list(X.column_names)
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else None


def select(X: Any, wanted: Sequence[Any]) -> Any:
    """Selects a frame's columns by name. Each name must occur exactly once."""
    place = {name: at for at, name in enumerate(names(X) or [])}
    places = [place[name] for name in wanted]
    if places == list(range(X.shape[1])):
        return X
    return X.select(places) if isinstance(X, pa.Table) else X.iloc[:, places]


def column(X: Any, name: Any) -> "pd.Series[Any]":
    # Older versions of pyarrow cannot convert polars' string views to pandas directly.
    if isinstance(X, pa.Table):
        own = X[name]
        return pd.Series(own.to_pandas() if pa.types.is_primitive(own.type) else own.to_pylist())
    return pd.Series(X[name])


def is_categorical(values: Any) -> bool:
    """Whether a column's type declares its categories, in pandas, polars or Arrow."""
    kind = getattr(values, "dtype", getattr(values, "type", None))
    return type(kind).__name__ in ("CategoricalDtype", "Categorical", "Enum", "DictionaryType")


def without_labels(X: Any, y: Any) -> tuple[Any, Any]:
    """If y names a column of X, or several of 0 and 1, returns X without them and the labels that they hold."""
    own = names(X)
    if (
        isinstance(y, list)
        and own
        and 1 < len(y) != len(X)
        and all(isinstance(name, str) and name in own for name in y)
    ):
        marks = np.column_stack([column(X, name) for name in y])
        if not np.isin(marks, (0, 1)).all():
            raise ValueError("y names several columns, so each of their cells must be 0 or 1; name one column")
        return select(X, [name for name in own if name not in y]), [
            [y[at] for at in np.flatnonzero(row)] for row in marks
        ]
    if not isinstance(y, str):
        return X, y
    if own is None:
        raise ValueError(f"y is the name {y!r}, but X is no data frame; give one label a row")
    if own.count(y) != 1:
        raise ValueError(f"y is the name {y!r}, which {own.count(y)} columns have; choose from {own[:40]}")
    return X.drop_columns([y]) if isinstance(X, pa.Table) else X.drop(columns=y), column(X, y)


def rows(X: Any, kept: Any) -> Any:
    """Selects rows by ascending index from any kind of data."""
    if X is None or isinstance(X, list | tuple):
        return X and [X[row] for row in kept]
    if isinstance(X, pa.Table):
        # pyarrow cannot `take` string views, but it can slice anything.
        runs = np.split(kept, np.flatnonzero(np.diff(kept) != 1) + 1)
        return pa.concat_tables([X.slice(run[0] if len(run) else 0, len(run)) for run in runs])
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.take(kept)
    return sparse.csr_array(X)[kept] if sparse.issparse(X) else np.asanyarray(X)[kept]


def has_gaps(X: Any) -> bool:
    if sparse.issparse(X):
        return bool(np.isnan(X.tocsr().data).any())
    return bool(pd.isna(np.asarray(_convert.unmasked(X))).any())


def plain_numbers(X: Any) -> Any:
    """A few rows of a pandas frame as an array, or None if some cell needs the column encoder."""
    if not isinstance(X, pd.DataFrame) or not 0 < len(X) <= FEW_ROWS:
        return None
    cells = X.to_numpy()
    if cells.dtype.kind not in "iuf":
        return None
    cells = cells.astype(np.float64, copy=False)
    return cells if (np.abs(cells) <= np.finfo(np.float32).max).all() else None


def _array(name: str, column: Any) -> Any:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind == "O":
        # Such as the intervals of `pd.cut`, which become the text that they have in a CSV file.
        column = column.astype(str).where(column.notna()).astype("category")
    if column.dtype.kind == "c":
        raise ValueError(f"column {name!r} has complex numbers; give real numbers, or drop it")
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # A column of mixed types becomes text, as it would be in a CSV file.
        return pa.array([None if pd.isna(cell) is True else str(cell) for cell in column], pa.string())


def _arrays(X: pd.DataFrame, own: list[str]) -> list[Any]:
    arrays: dict[int, Any] = {}
    if (count := len(X)) <= FEW_ROWS and X.shape[1] > FEW_COLUMNS:
        # pandas takes far longer to hand over a column than a few cells take to copy, so take each type at once.
        places: dict[Any, list[int]] = {}
        for at, dtype in enumerate(X.dtypes.tolist()):
            places.setdefault(dtype, []).append(at)
        for dtype, alike in places.items():
            if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
                cells, kind = (X if len(places) == 1 else X.take(alike, axis=1)).to_numpy(), pa.from_numpy_dtype(dtype)
                whole = pa.array(cells.ravel("F"), kind, from_pandas=True)
                arrays |= {at: whole.slice(number * count, count) for number, at in enumerate(alike)}
    return [arrays[at] if at in arrays else _array(name, X.iloc[:, at]) for at, name in enumerate(own)]


def native(X: Any) -> _native.Frame:
    """An array's columns are named by their numbers from 0."""
    if not isinstance(X, pa.Table | pd.DataFrame):
        cells = X.toarray() if sparse.issparse(X) else np.asarray(_convert.unmasked(X))
        if cells.ndim != 2:
            raise ValueError(f"X has shape {cells.shape}; give one row for each example")
        X = pd.DataFrame(cells, copy=False)
    if isinstance(X, pd.DataFrame):
        own = [str(name) for name in X.columns.tolist()]
        arrays = _arrays(X, own)
        # A batch is quicker to make, but cannot hold a column that is stored in several pieces.
        is_chunked = any(isinstance(array, pa.ChunkedArray) for array in arrays)
        X = (pa.table if is_chunked else pa.record_batch)(arrays, names=own)
    return _native.Frame(X.__arrow_c_stream__())

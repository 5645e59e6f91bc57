"""Converts Python's arrays, frames and keywords to native data sets and experiments."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from . import _labels, _native

# Below this many rows, starting threads costs more than they save.
LEAST_THREADED_ROWS = 2000
PIECE_VALUES = 2**16
OPTIONS = frozenset(_native.Experiment.options())


def numbers(X: Any) -> Any:
    """The rows as an array of numbers, or as a CSR array without repeated indices."""
    if isinstance(X, pd.DataFrame):
        if text := [name for name, dtype in X.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]:
            raise ValueError(f"column {text[0]!r} is not numeric, as it was in training; drop it, or encode it")
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    if not sparse.issparse(X):
        X = np.asarray(unmasked(X))
    if X.ndim != 2 or X.dtype.kind == "c":
        raise ValueError(f"X has shape {X.shape} and type {X.dtype}; give real numbers, one row for each example")
    rows = X if X.dtype.kind in "biuf" and X.dtype != np.float16 else X.astype(np.float64)
    if sparse.issparse(rows) and not (rows := sparse.csr_array(rows)).has_canonical_format:
        rows = rows.astype(np.float64)
        rows.sum_duplicates()
    return rows


def unmasked(X: Any) -> Any:
    """Turns the masked cells of a masked array into missing values."""
    if not np.ma.isMaskedArray(X):
        return X
    return np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind in "biuf" else None, np.ma.getdata(X))  # type: ignore[arg-type]


def is_plain(X: Any) -> bool:
    """Whether X is an array or a CSR matrix of floats that needs no conversion."""
    if type(X) not in (np.ndarray, sparse.csr_array, sparse.csr_matrix) or X.ndim != 2 or X.dtype.char not in "fd":
        return False
    return isinstance(X, np.ndarray) or bool(X.has_canonical_format)


def _pieces(X: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yields a few rows at a time: their starts, their indices (None if dense), and their values."""
    is_dense, (rows, columns) = isinstance(X, np.ndarray), X.shape
    step = max(1, PIECE_VALUES * rows // max(1, X.size))
    for first in range(0, rows, step):
        if is_dense:
            own = X[first : first + step]
            yield np.arange(len(own) + 1, dtype=np.int64) * columns, None, own.astype(np.float64, order="C").ravel()
        else:
            starts = X.indptr[first : first + step + 1].astype(np.int64)
            span = slice(starts[0], starts[-1])
            yield starts - starts[0], X.indices[span].astype(np.int64), X.data[span].astype(np.float64)


def weights(sample_weight: Any) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    given = np.array(np.asarray(unmasked(sample_weight)), np.float64)
    if given.ndim != 1:
        raise ValueError(f"sample_weight has shape {given.shape}; give one weight a row")
    return given


def _codes(name: str, values: Any) -> list[int] | None:
    if values is None:
        return None
    codes = pd.factorize(np.asarray(values))[0]
    if (codes < 0).any():
        raise ValueError(f"row {codes.argmin()}: its value in `{name}` is missing; fill it in, or drop the row")
    return list(codes.tolist())


def dataset(
    X: Any,
    labels: Any = None,
    candidates: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    are_classes: bool = False,
) -> _native.Dataset:
    """`labels` are floats, texts, or lists of texts."""
    rows = X if is_plain(X) else numbers(X)
    codes = _codes("candidates", candidates), _codes("groups", groups)
    return _native.Dataset(_pieces(rows), rows.shape[0], labels, are_classes, *codes, weights(sample_weight))


def scores(raw: bytes, rows: int) -> NDArray[np.float64]:
    """The scores with a column for each output, or as a vector if there is just one output."""
    table = np.frombuffer(raw, np.float32).astype(np.float64).reshape(rows, -1)
    return table[:, 0] if table.shape[1] == 1 else table


def threads_for(X: Any) -> int | None:
    return 1 if np.shape(X)[0] < LEAST_THREADED_ROWS else thread_cap()


def thread_cap() -> int | None:
    """The thread limit that joblib gives each of its workers through OMP_NUM_THREADS."""
    first = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(first) if first.isdecimal() and int(first) > 0 else None


def values_text(values: Any) -> str:
    """A parameter's values as on the command line. None is `none`, as in `budget=[None, 100]`."""
    if isinstance(values, str) or not np.iterable(values):
        return "none" if values is None else str(values)
    return ",".join(map(values_text, values))


def option_text(value: Any) -> str:
    """An option's value as TOML. For strings, numbers, booleans and lists, JSON is valid TOML."""
    if isinstance(value, Mapping):
        pairs = (f"{option_text(_labels.spelling(label))} = {float(weight)}" for label, weight in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, list | tuple) and any(isinstance(item, os.PathLike) for item in value):
        value = list(map(os.fspath, value))
    elif not isinstance(value, str):
        value = np.asarray(value).tolist()
    return json.dumps(value, ensure_ascii=False)


def set_options(experiment: _native.Experiment, options: Mapping[str, Any]) -> _native.Experiment:
    for name, value in options.items():
        if value is not None:
            experiment.set(name, option_text(_labels.spelling(value) if name == "positive" else value))
    return experiment


def experiment(algorithm: str | None, keywords: Mapping[str, Any]) -> _native.Experiment:
    """Each keyword is an option if there is one of that name, and else a parameter."""
    options = {name: value for name, value in keywords.items() if name in OPTIONS}
    made = set_options(_native.Experiment.automatic() if algorithm is None else _native.Experiment(None), options)
    parameters = {name: values for name, values in keywords.items() if name not in options and values is not None}
    if algorithm is None:
        if parameters:
            raise ValueError(f"`{next(iter(parameters))}` is no option, and a parameter needs an algorithm; name one")
        return made
    # `lambda` is a keyword of Python's.
    names = {"lambda_": "lambda"}
    made.add_learner(algorithm, [(names.get(name, name), values_text(values)) for name, values in parameters.items()])
    return made

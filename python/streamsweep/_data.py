"""Converts X and y to native data sets."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _convert, _frames, _labels, _native
from ._layout import Layout

# In fewer rows, a column may equal the labels or be consecutive by chance.
LEAST_ROWS = 20


def _check_indexes(X: Any, beside: dict[str, Any]) -> None:
    """Rows pair by position, which is a mistake if pandas would pair them differently."""
    indexed = [(name, own) for name, own in {"X": X, **beside}.items() if isinstance(own, pd.DataFrame | pd.Series)]
    for name, own in indexed[1:]:
        first_name, first = indexed[0]
        if len(own) == len(first) and not own.index.equals(first.index):
            raise ValueError(
                f"{first_name} and {name} have different indexes, so their rows may not belong together; "
                f"align them with {name}.loc[{first_name}.index], or pair them by position with {name}.to_numpy()"
            )


def split(X: Any, y: Any, missing: str | None, beside: dict[str, Any]) -> tuple[Any, ...]:
    """Returns X, y and the values of `beside`. Takes named labels out of X. missing="drop" drops unlabelled rows."""
    _check_indexes(X, {"y": y, **beside})
    X, y = _frames.without_labels(_frames.as_given(X), y)
    y = _convert.unmasked(y)
    if missing == "drop" and np.ndim(gaps := pd.isna(pd.Series(y) if isinstance(y, list) else np.asarray(y))) == 1:
        if gaps.any() and len(gaps) == np.shape(X)[0]:
            return tuple(_frames.rows(own, np.flatnonzero(~gaps)) for own in (X, y, *beside.values()))
    return X, y, *beside.values()


def _decides(column: "pd.Series[Any]", y: NDArray[Any]) -> bool:
    """Whether y is the column recoded or transformed, and not another of its rows, as in a forecast."""
    pairs = pd.DataFrame({"x": column.to_numpy(), "y": y}).drop_duplicates()
    if not pairs["x"].is_unique:
        return False
    ordered = pairs.sort_values("x")["y"]
    return bool(2 * len(pairs) <= len(y) or ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing)


def _label_columns(X: Any, y: Any) -> list[Any]:
    """The columns of a frame that y was taken from."""
    names = _frames.names(X) or []
    if len(names) < 2 or len(set(names)) < len(names):
        return []
    if isinstance(y, pd.DataFrame):
        return [name for name in y.columns if isinstance(name, str) and name in names]
    if not hasattr(y, "__array__") or (values := np.asarray(y)).shape != (len(X),) or not np.isscalar(values[0]):
        return []
    if (name := getattr(y, "name", None)) in names and _decides(_frames.column(X, name), values):
        return [name]
    if len(X) < LEAST_ROWS:
        return []
    head = _frames.rows(X, np.arange(LEAST_ROWS))
    alike = [name for name in names if _frames.column(head, name).tolist() == values[:LEAST_ROWS].tolist()]
    return [name for name in alike if _frames.column(X, name).tolist() == values.tolist()][:1]


def _has_counter(X: Any) -> bool:
    """Whether a column of a dense array may hold consecutive whole numbers, which the column encoder then decides."""
    if not isinstance(X, np.ndarray | pd.DataFrame) or X.ndim != 2 or len(X) < LEAST_ROWS:
        return False
    if (head := np.asarray(X[:LEAST_ROWS])).dtype.kind not in "iuf" or not np.isfinite(head).all():
        return False
    is_possible = (head % 1 == 0).all(axis=0) & (np.diff(np.sort(head, axis=0), axis=0) != 0).all(axis=0)
    return bool(is_possible.any() and (np.ptp(np.asarray(X)[:, is_possible].astype(float), axis=0) == len(X) - 1).any())


def _is_table(X: Any, missing: str | None, names_cells: bool) -> bool:
    """Whether X needs the column encoder. Plain numbers without column names do not."""
    if isinstance(X, pd.DataFrame) and X.shape[1] > 0:
        is_plain = all(dtype.kind in "biuf" for dtype in X.dtypes) and not all(isinstance(own, str) for own in X)
        return not is_plain or names_cells or missing is not None
    return (
        bool(_frames.names(X)) or names_cells or np.ma.is_masked(X) or (missing is not None and _is_dense_or_gappy(X))
    )


def _is_dense_or_gappy(X: Any) -> bool:
    return not hasattr(X, "tocsr") or _frames.has_gaps(X)


@dataclass
class Training:
    """The rows to learn from."""

    dataset: _native.Dataset
    labels: _labels.Labels
    layout: Layout
    missing: str | None
    notes: list[str]
    # The column of sample weights, which held-out rows may have too.
    weight_column: str | None

    def layout_of(self, model: _native.Model) -> Layout:
        return replace(self.layout, labels=self.labels.originals(model.labels()))

    def held_out(self, test: Any, weights: Any = None) -> _native.Dataset:
        if not isinstance(test, tuple | list) or len(test) not in (2, 3):
            raise ValueError("`test` must be the held-out data itself; give (X, y), or (X, y, candidates)")
        try:
            X = _frames.as_given(test[0])
            if weights is None and self.weight_column in (_frames.names(X) or []):
                weights = _frames.column(X, self.weight_column)
            beside = {"candidates": test[2] if test[2:] else None, "test_weight": weights}
            X, y, *others = split(X, test[1], self.missing, beside)
            rows, kept = self.layout.align(X, self.missing)
            if kept is not None:
                y, *others = (_frames.rows(own, kept) for own in (y, *others))
            return _convert.dataset(rows, _labels.spell(y), *others)
        except ValueError as error:
            raise ValueError(f"`test`: {error}") from None


def training(
    X: Any,
    y: Any,
    experiment: _native.Experiment,
    candidates: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
) -> Training:
    """The experiment's options say how a table's cells are interpreted."""
    (missing, names_cells, weight_column), guesses = experiment.treatment(), not experiment.is_literal()
    label, X = y if isinstance(y, str) else None, _frames.as_given(X)
    beside = {"candidates": candidates, "sample_weight": sample_weight, "groups": groups}
    _check_indexes(X, {"y": y})
    if leaked := _label_columns(X, y) if guesses else []:
        X = _frames.select(X, [name for name in _frames.names(X) or [] if name not in leaked])
        label = str(leaked[0]) if len(leaked) == 1 else None
    notes = [f"column `{name}` holds the labels, and is left out" for name in leaked]
    are_classes = _frames.is_categorical(X[y] if isinstance(y, str) and y in (_frames.names(X) or []) else y)
    X, y, candidates, sample_weight, groups = split(X, y, missing, beside)
    labels = _labels.Labels(y)

    def dataset(rows: Any) -> _native.Dataset:
        return _convert.dataset(rows, labels.spelt, candidates, sample_weight, groups, are_classes)

    if not _is_table(X, missing, names_cells or (guesses and _has_counter(X))):
        return Training(dataset(X), labels, Layout.of_rows(X), missing, notes, weight_column)
    data = _frames.native(X).dataset(dataset(np.empty((len(labels.spelt), 0))), label, experiment)
    layout = Layout.of_file({"source": json.loads(data.source()), "labels": []})
    return Training(data, labels, layout, missing, notes, weight_column)

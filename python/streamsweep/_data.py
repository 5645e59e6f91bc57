"""Converts X and y to native data sets."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from . import _convert, _frames, _labels, _native
from ._layout import Layout


def _split(X: Any, y: Any, missing: str | None, beside: tuple[Any, ...]) -> tuple[Any, ...]:
    """Returns X, y and `beside`. If y is a name, takes it out of X. missing="drop" drops rows without a label."""
    X = _frames.as_given(X)
    X, y = _frames.without_label(X, y) if isinstance(y, str) else (X, _convert.unmasked(y))
    if missing == "drop" and np.ndim(gaps := pd.isna(pd.Series(y) if isinstance(y, list) else np.asarray(y))) == 1:
        if gaps.any() and len(gaps) == np.shape(X)[0]:
            return tuple(_frames.rows(own, np.flatnonzero(~gaps)) for own in (X, y, *beside))
    return X, y, *beside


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
    is_table: bool

    def layout_of(self, model: _native.Model) -> Layout:
        return replace(self.layout, labels=self.labels.originals(model.labels()))

    def held_out(self, test: Any) -> _native.Dataset:
        if not isinstance(test, tuple | list) or len(test) not in (2, 3):
            raise ValueError("`test` must be the held-out data itself; give (X, y), or (X, y, groups)")
        try:
            X, y, *groups = _split(test[0], test[1], self.missing, tuple(test[2:]))
            rows, kept = self.layout.align(X, self.missing)
            if kept is not None:
                y, *groups = (_frames.rows(own, kept) for own in (y, *groups))
            return _convert.dataset(rows, _labels.spell(y), *groups)
        except ValueError as error:
            raise ValueError(f"`test`: {error}") from None


def training(X: Any, y: Any, experiment: _native.Experiment, groups: Any = None, sample_weight: Any = None) -> Training:
    """The experiment's options say how a table's cells are interpreted."""
    (missing, names_cells), label = experiment.treatment(), y if isinstance(y, str) else None
    X, y, groups, sample_weight = _split(X, y, missing, (groups, sample_weight))
    labels = _labels.Labels(y)
    if not _is_table(X, missing, names_cells):
        data = _convert.dataset(X, labels.spelt, groups, sample_weight)
        return Training(data, labels, Layout.of_rows(X), missing, is_table=False)
    beside = _convert.dataset(np.empty((len(labels.spelt), 0)), labels.spelt, groups, sample_weight)
    data = _frames.native(X).dataset(beside, label, experiment)
    layout = Layout.of_file({"source": json.loads(data.source()), "labels": []})
    return Training(data, labels, replace(layout, is_strict=True), missing, is_table=True)

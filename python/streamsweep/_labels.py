"""Converts Python's labels to the library's form, and back."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

NUMBER = re.compile(r"[-+\u2212]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE)


def spelling(label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label) if isinstance(label, bool | np.bool_) else label)


def value_of(text: str) -> str | float:
    """A label's text as the library reads it: a number if it looks like one, and else the text."""
    return float(text.replace("\u2212", "-")) if NUMBER.fullmatch(text) else text


def _is_indicator(rows: Sequence[Any]) -> bool:
    """Whether the rows form a 0/1 indicator matrix, which would be meaningless if read as label sets."""
    if not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows):
        return False
    return all(cell in (0, 1) for row in rows for cell in row)


def _rows(y: Any) -> tuple[Any, list[int]]:
    """An array of labels or a list of label sets, and any all-zero columns of an indicator matrix."""
    if y is None:
        raise ValueError("y is None; give one label a row")
    if sparse.issparse(y):
        y = y.toarray()
    if getattr(y, "ndim", 1) == 1 and any(isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in y):
        y = list(y)
        if not _is_indicator(y):
            return y, []
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y, (0, 1)).all():
        return [np.flatnonzero(row).tolist() for row in y], np.flatnonzero(~y.any(axis=0)).tolist()
    if y.ndim == 0 or y.size != len(y):
        raise ValueError(f"y has shape {y.shape}; give one label a row, or 0 and 1 in a column for each label")
    if (missing := pd.isna(y.ravel())).any():
        raise ValueError(f"row {missing.argmax()}: the label is missing; fill it in, or drop the row")
    return y.ravel(), []


def _spell(rows: Any) -> Any:
    if isinstance(rows, list):
        return [list(map(spelling, row)) for row in rows]
    return rows.astype(np.float64) if rows.dtype.kind in "biuf" else list(map(spelling, rows))


def spell(y: Any) -> Any:
    """Labels as the library takes them: floats, texts, or lists of texts."""
    return _spell(_rows(y)[0])


def _by_text(rows: Any, spelt: Any) -> dict[str, Any]:
    """The distinct labels by their text, except numbers that the library returns unchanged."""
    if isinstance(rows, list):
        return dict(zip(chain.from_iterable(spelt), chain.from_iterable(rows), strict=True))
    if isinstance(spelt, list):
        return dict(zip(spelt, rows, strict=True))
    if rows.dtype.kind == "f":
        return {}
    changed = rows if rows.dtype.kind == "b" else rows[abs(rows) >= 2.0**53]
    return {spelling(label): label for label in np.unique(changed)}


class Labels:
    """The labels of some training data."""

    def __init__(self, y: Any) -> None:
        rows, unmarked = _rows(y)
        self.spelt, self.warnings = _spell(rows), []
        if unmarked:
            self.warnings.append(f"y's columns {unmarked} are all 0, so the model has no score for them; drop them")
        self._given: dict[str | float, Any] = {}
        twins = []
        for text, label in _by_text(rows, self.spelt).items():
            if (earlier := self._given.setdefault(value_of(text), label)) is not label:
                twins.append(
                    f"`{spelling(earlier)}` and `{text}` count as one label; if they are two, rename or recode them"
                )
        self.warnings += twins[:1]

    def originals(self, texts: Iterable[str]) -> list[Any]:
        """The original Python labels for the library's label texts."""
        labels = (self._given.get(value, from_file(value)) for value in map(value_of, texts))
        return [label.item() if isinstance(label, np.number | np.bool_ | np.character) else label for label in labels]

    def in_order(self) -> list[str | float]:
        """The distinct labels as the library reads and sorts them."""
        values = np.unique(self.spelt).tolist() if isinstance(self.spelt, np.ndarray) else self._given
        return sorted(values, key=lambda value: (isinstance(value, str), value))


def from_file(value: str | float) -> str | float:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def to_file(labels: Iterable[Any]) -> list[Any]:
    """A model file's labels: numbers where that keeps them apart and in order, and else names."""
    texts = [spelling(label) for label in labels]
    numbers = [value for value in map(value_of, texts) if isinstance(value, float) and math.isfinite(value)]
    if len(numbers) == len(texts) and all(a < b for a, b in pairwise(numbers)):
        return numbers
    if texts != sorted(texts):
        raise ValueError("a model file can hold these labels neither as numbers nor as names; number them from 0")
    return texts


def cost_matrix(costs: Any, classes: Iterable[Any]) -> Any:
    """Reorders a cost frame whose columns name the classes into class order. Leaves anything else alone."""
    if isinstance(costs, dict):
        raise ValueError("`costs` is a dict; give a matrix, or a frame whose index and columns are the labels")
    if not isinstance(costs, pd.DataFrame) and not hasattr(costs, "__arrow_c_stream__"):
        return costs
    is_indexless = not isinstance(costs, pd.DataFrame)
    costs = costs if isinstance(costs, pd.DataFrame) else pa.table(costs).to_pandas()
    wanted = [value_of(spelling(label)) for label in classes]
    # Only pandas frames have an index, so the true labels may be in a column.
    others = [name for name in costs.columns if value_of(spelling(name)) not in wanted]
    if others and costs.shape[1] == len(costs) + 1:
        costs = costs.set_index(others[0])
    elif is_indexless and costs.shape[1] == len(costs):
        costs.index = costs.columns
    down, across = ([value_of(spelling(name)) for name in names] for names in (costs.index, costs.columns))
    if not set(wanted) <= set(across) or len(set(across)) < len(across) or len(down) != len(across):
        return costs
    down = down if set(down) == set(across) else across
    return costs.to_numpy()[np.ix_(*([names.index(label) for label in wanted] for names in (down, across)))]

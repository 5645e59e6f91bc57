"""Converts Python's labels to the library's form, and back."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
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
    """The number that a label's text spells, or else the text."""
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
    if rows.dtype.kind == "O" and all(isinstance(label, int | float | np.number | np.bool_) for label in rows):
        rows = np.array(rows.tolist())
    # Floats cannot tell larger integers apart.
    are_exact = rows.dtype.kind in "bf" or (rows.dtype.kind in "iu" and not (abs(rows) > 2**53).any())
    return rows.astype(np.float64) if are_exact else list(map(spelling, rows))


def spell(y: Any) -> Any:
    """Labels as the library takes them: floats, texts, or lists of texts."""
    return _spell(_rows(y)[0])


def _by_text(rows: Any, spelt: Any) -> dict[str, Any]:
    """The distinct labels by their text, except numbers that the library returns unchanged."""
    if isinstance(rows, list):
        return dict(zip(chain.from_iterable(spelt), chain.from_iterable(rows), strict=True))
    if isinstance(spelt, list):
        return dict(zip(spelt, rows, strict=True))
    is_boolean = len(rows) > 0 and isinstance(rows[0], bool | np.bool_)
    return {"0": False, "1": True} if is_boolean else {}


class Labels:
    """The labels of some training data."""

    def __init__(self, y: Any) -> None:
        rows, unmarked = _rows(y)
        self.spelt, self.warnings = _spell(rows), []
        if unmarked:
            self.warnings.append(f"y's columns {unmarked} are all 0, so the model has no score for them; drop them")
        self._given = _by_text(rows, self.spelt)

    def originals(self, texts: Iterable[str]) -> list[Any]:
        """The original Python labels for the library's label texts."""
        by_value = {value_of(text): label for text, label in self._given.items()}
        labels = (self._given.get(text, by_value.get(value_of(text), from_file(value_of(text)))) for text in texts)
        return [label.item() if isinstance(label, np.number | np.bool_ | np.character) else label for label in labels]

    def in_order(self) -> list[Any]:
        """The distinct labels as the library sorts them."""
        return in_order(np.unique(self.spelt).tolist() if isinstance(self.spelt, np.ndarray) else self._given)


def in_order(labels: Iterable[Any]) -> list[Any]:
    """Labels sorted by value if they all spell numbers, and else by their text."""
    by_text = sorted(labels, key=spelling)
    are_numbers = all(isinstance(value_of(spelling(label)), float) for label in by_text)
    return sorted(by_text, key=lambda label: float(value_of(spelling(label)))) if are_numbers else by_text


def from_file(value: str | float) -> str | float:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def to_file(labels: Sequence[Any]) -> list[Any]:
    """A model file's labels: numbers where that keeps them apart, and else names."""
    kinds: Any = int | float | np.number | np.bool_
    are_numbers = all(isinstance(label, kinds) and abs(label) <= 2**53 for label in labels)
    return [float(label) if are_numbers else spelling(label) for label in labels]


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

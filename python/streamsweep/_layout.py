"""What a model's rows and labels look like in Python."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from . import _advice, _convert, _labels, _native


def _features(frame: pd.DataFrame, field: dict[str, Any]) -> Any:
    """One column of a CSV file, as the library reads it."""
    column = frame[field["name"]]
    levels, fill = field["levels"], field["fill"]
    if levels is None:
        return _convert.matrix((column if fill is None else column.fillna(fill)).to_frame()).toarray()
    # pandas reads `true` as True and `None` as missing, which would match no level.
    may_be_missing = fill is not None and not {"None", "<NA>"} & set(levels)
    if not all(isinstance(cell, str) for cell in (column.dropna() if may_be_missing else column)):
        raise ValueError(
            f"column {field['name']!r} was text in training, but has missing cells or other types here; "
            f"fill them in, or read it with dtype={{{field['name']!r}: str}}, keep_default_na=False"
        )
    return np.column_stack([column.astype(str).str.strip() == level for level in levels])


@dataclass(frozen=True)
class Layout:
    """Whatever is known of the training data's columns and labels."""

    names: list[Any] | None = None
    width: int | None = None
    # In the order of the scores.
    labels: list[Any] | None = None
    # The columns of a CSV file, as a model file has them.
    fields: list[dict[str, Any]] | None = None
    # Other columns are an error, not a warning.
    is_strict: bool = False

    @classmethod
    def of_rows(cls, X: Any) -> Self:
        return cls(list(X.columns) if isinstance(X, pd.DataFrame) else None, np.shape(X)[1], is_strict=True)

    @classmethod
    def of_file(cls, stored: dict[str, Any]) -> Self:
        source, labels = stored["source"], [_labels.from_file(label) for label in stored["labels"]]
        if source["format"] == "csv":
            fields = source["columns"]
            width = sum(1 if field["levels"] is None else len(field["levels"]) for field in fields)
            names = [field["name"] for field in fields]
            if None in names or len(set(names)) < len(names):
                return cls(None, width, labels)
            # Text columns may also come already encoded, under other names.
            return cls(names if all(field["levels"] is None for field in fields) else None, width, labels, fields)
        names, width = source.get("names"), source.get("width")
        return cls(names if isinstance(names, list) else None, width if isinstance(width, int) else None, labels)

    @classmethod
    def of_model(cls, model: _native.Model) -> Self:
        return cls.of_file(json.loads(model.to_json()))

    def write_into(self, stored: dict[str, Any]) -> None:
        if self.labels is not None:
            stored["labels"] = _labels.to_file(self.labels)
        if stored["source"]["format"] == "array":
            are_plain = self.names is not None and all(isinstance(name, str | int | float) for name in self.names)
            stored["source"] |= {"width": self.width, "names": self.names if are_plain else None}

    def align(self, X: Any) -> Any:
        """The rows with the training data's columns, found by name where both have names."""
        if isinstance(X, pd.DataFrame):
            if self.fields and X.columns.is_unique and all(field["name"] in X.columns for field in self.fields):
                X = np.hstack([_features(X, field) for field in self.fields])
            elif self.names is not None and list(X.columns) != self.names:
                if absent := [name for name in self.names if name not in X.columns]:
                    self._object(f"the training data's column {absent[0]!r} is missing; add it")
                else:
                    X = X[self.names]
        rows = _convert.matrix(X)
        if self.width not in (None, rows.shape[1]):
            self._object(f"X has {rows.shape[1]} columns, but the training data has {self.width}; give the same")
        return rows

    def _object(self, fault: str) -> None:
        if self.is_strict:
            raise ValueError(fault)
        _advice.warn(f"{fault}. The columns are taken by position", depth=4)

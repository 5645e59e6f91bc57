"""What a model's rows and labels look like in Python."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from . import _advice, _convert, _frames, _labels, _native


def _are_names(names: list[Any]) -> bool:
    return None not in names and len(set(names)) == len(names)


@dataclass(frozen=True)
class Layout:
    """Whatever is known of the training data's columns and labels."""

    names: list[Any] | None = None
    width: int | None = None
    # In the order of the scores.
    labels: list[Any] | None = None
    # The columns of a table, as a model file has them.
    fields: list[dict[str, Any]] | None = None
    # The cell values that mean missing, if they are not the default ones.
    na: list[str] | None = None
    # The number of columns in the training frame or array, including those that were left out.
    frame_width: int | None = None
    # How text is hashed, as a model file has it.
    hashing: dict[str, Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out what is cached."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _coding(self) -> _native.FrameCoding:
        return _native.FrameCoding(json.dumps([self.fields, self.hashing]))

    @cached_property
    def _values_like_gaps(self) -> dict[int, str]:
        """By column, a training category that pandas would read as a missing value."""
        found = ({"None", "<NA>", "NA"}.intersection(field["levels"] or ()) for field in self.fields or [])
        return {at: min(values) for at, values in enumerate(found) if values}

    def _lost_values(self, table: Any) -> Iterator[str]:
        for at, value in self._values_like_gaps.items():
            if isinstance(table, pd.DataFrame) and self.fields and table.iloc[:, at].hasnans:
                yield (
                    f"column {self.fields[at]['name']!r} has missing cells, and {value!r} was a value in training; "
                    "if pandas took it for missing, read the file with keep_default_na=False"
                )

    @property
    def is_reversed(self) -> bool:
        """Whether the positive one of two labels sorts first, so that scores are the reverse of scikit-learn's."""
        return len(self.labels or ()) == 2 and _labels.in_order(self.labels or ()) != self.labels

    def in_sorted_order(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scores for the labels in sorted order: a vector of binary scores, or a column for each label."""
        if not self.is_reversed:
            return scores
        return 0 - scores if scores.ndim == 1 else scores[:, ::-1]

    @classmethod
    def of_rows(cls, X: Any) -> Self:
        return cls(_frames.names(X), np.shape(X)[1])

    @classmethod
    def of_file(cls, stored: dict[str, Any]) -> Self:
        source, labels = stored["source"], [_labels.from_file(label) for label in stored["labels"]]
        if source["format"] == "csv":
            fields = source["columns"]
            width = sum(1 if field["levels"] is None else len(field["levels"]) for field in fields)
            if hashing := source.get("hashing"):
                width += 2 ** hashing["bits"]
            names = [field["name"] for field in fields]
            # Text columns may also come already encoded, under other names.
            are_features = not hashing and all(field["levels"] is None for field in fields) and _are_names(names)
            known = names if are_features else None
            return cls(known, width, labels, fields, source.get("na"), source["width"] - 1, hashing)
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

    def _table(self, X: Any) -> Any:
        """X's columns in the training table's order, or None if X needs no encoding or does not match."""
        fields, own = self.fields or [], _frames.names(X)
        wanted, has_text = [field["name"] for field in fields], any(field["levels"] for field in fields)
        if own is not None and _are_names(wanted):
            by_text = {str(name).strip(): name for name in own}
            absent = [name for name in wanted if name.strip() not in by_text]
            if not absent and len(by_text) == len(own):
                return _frames.select(X, [by_text[name.strip()] for name in wanted])
            if absent and (has_text or self.names is None):
                raise ValueError(f"the training data's column {absent[0]!r} is missing; add it")
            return None
        positions = [field["position"] for field in fields]
        if own is None and np.shape(X)[1:] == (self.frame_width,) != (len(fields),) and not sparse.issparse(X):
            # The array still has the columns that training left out.
            if self.frame_width != self.width and max(positions) < np.shape(X)[1]:
                return np.asanyarray(X)[:, positions]
        if np.shape(X)[1:] != (len(fields),):
            return None
        return X if own or self.na or len(fields) != self.width or _frames.has_gaps(X) else None

    def align(self, X: Any, missing: str | None = None) -> tuple[Any, Any]:
        """The features, matched by column name if possible, and the rows kept (None unless missing="drop")."""
        X = _frames.as_given(X)
        if self.fields and (table := self._table(X)) is not None:
            if self.names and not self.na and missing is None and (cells := _frames.plain_numbers(table)) is not None:
                return cells, None
            for warning in self._lost_values(table):
                _advice.warn(warning, depth=3)
            options = _convert.set_options(_native.Experiment(None), {"na": self.na, "missing": missing})
            (starts, indices, values), kept, said = _frames.native(table).encode(self._coding, options)
            for warning in said:
                _advice.warn(warning, depth=3)
            arrays = np.frombuffer(values), np.frombuffer(indices, np.int64), np.frombuffer(starts, np.int64)
            rows = sparse.csr_array(arrays, shape=(len(kept), self.width))
            return rows, np.array(kept, int) if missing == "drop" else None
        if self.names is not None and (own := _frames.names(X)) not in (None, self.names):
            present = set(own or [])
            if absent := [name for name in self.names if name not in present]:
                raise ValueError(f"the training data's column {absent[0]!r} is missing; add it, or pass an array")
            X = _frames.select(X, self.names)
        rows = _convert.numbers(X if isinstance(X, pd.DataFrame) or _frames.names(X) is None else X.to_pandas())
        if self.width not in (None, rows.shape[1]):
            raise ValueError(f"X has {rows.shape[1]} columns, but the training data has {self.width}; give the same")
        return rows, None

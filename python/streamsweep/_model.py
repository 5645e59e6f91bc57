"""A trained model."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _convert, _native
from ._layout import Layout


class Model:
    """A learnt function with its labels and scaling: `Result.best_model`, or a `model.json`."""

    def __init__(self, native: _native.Model, layout: Layout) -> None:
        self._native, self._layout = native, layout

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._native = state["_native"]
        if "_layout" in state:
            self._layout = state["_layout"]
        else:
            # The oldest pickle format stores only the columns, without a layout.
            labels = Layout.of_model(self._native).labels
            self._layout = Layout(state["_columns"], state["_width"], labels)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a `model.json`. A frame's columns are matched by name where the file has names."""
        text = Path(path).read_text(encoding="utf-8")
        return cls(_native.Model(text), Layout.of_file(json.loads(text)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a `model.json`, which `streamsweep predict` reads too."""
        self._layout.write_into(stored := self._stored())
        Path(path).write_text(json.dumps(stored, separators=(",", ":"), ensure_ascii=False) + "\n", encoding="utf-8")

    def _stored(self) -> Any:
        return json.loads(self._native.to_json())

    def _weights(self, columns: int) -> NDArray[np.float64] | None:
        """For each output, the weight of each raw column (before centring and scaling), then the intercept."""
        if (found := self._native.weights()) is None:
            return None
        occurring, coefficients, intercepts = found
        weights = np.zeros((len(intercepts), columns + 1))
        weights[:, occurring] = np.frombuffer(coefficients).reshape(len(intercepts), -1)
        weights[:, -1] = intercepts
        return np.asarray(self._layout.in_sorted_order(weights.T if len(weights) > 1 else weights[0])).T.reshape(
            weights.shape
        )

    def _dataset(self, X: Any, groups: Any) -> tuple[_native.Dataset, int]:
        rows, _ = self._layout.align(X)
        return _convert.dataset(rows, None, groups), rows.shape[0]

    def _scores(self, X: Any, groups: Any) -> NDArray[np.float64]:
        data, rows = self._dataset(X, groups)
        return _convert.scores(self._native.scores(data), rows)

    def decision_function(self, X: Any, groups: Any = None) -> NDArray[np.float64]:
        """A score for each row, or with several labels a column for each, in sorted order.

        As in scikit-learn, a binary score is positive for the label that sorts last.
        """
        return self._layout.in_sorted_order(self._scores(X, groups))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For a binary model with `surrogate="logistic"`: the probability of each label, in sorted order."""
        scores = self.decision_function(X).ravel()
        return np.column_stack([self._native.probabilities((sign * scores).tolist()) for sign in (-1, 1)])

    def predict(self, X: Any, groups: Any = None) -> NDArray[Any]:
        """A label, a number or a candidate's position from 1 for each example; for a multilabel task, a list."""
        task, labels = self._native.task(), self._layout.labels
        if task == "regression":
            return self._scores(X, groups)
        if labels and task == "multilabel":
            # A label may hold a comma, so the text cannot be split.
            chosen = (np.union1d(np.flatnonzero(row > 0), row.argmax()) for row in self._scores(X, groups))
            return np.fromiter(([labels[at] for at in own] for own in chosen), object)
        texts = self._native.predict(self._dataset(X, groups)[0])
        if not labels:
            positions = ([int(position) for position in text.split(",")] for text in texts)
            return np.fromiter(positions, object) if task == "multilabel" else np.ravel(list(positions))
        position = {text: at for at, text in enumerate(self._native.labels())}
        return np.array(labels)[[position[text] for text in texts]]

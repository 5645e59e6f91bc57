"""A whole grid that learns from rows as they come, and predicts with its leader."""

import numbers
import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from . import _advice, _convert, _data, _frames, _labels, _native, _winner
from ._dask import WORKER_OPTIONS
from ._tables import frame

FIRST_ROWS = 10_000
# The abstract class comes last, since it is slow to test for.
NUMBERS: Any = (float, int, np.bool_, numbers.Real)
NO_ROWS = "this sweep has learnt nothing yet; call partial_fit or learn_one first"


def _named(row: Mapping[Any, Any]) -> list[tuple[str, float]]:
    """A number is its feature's value, any other value names a feature of its own, and None and NaN are missing."""
    return [
        (str(name), value) if isinstance(value, NUMBERS) else (f"{name}={value}", 1.0)
        for name, value in row.items()
        if value is not None and value == value
    ]


def _rows(X: Any, labels: Any = None, sample_weight: Any = None, are_classes: bool = False) -> Any:
    if sparse.issparse(X):
        return _convert.dataset(X, labels, None, sample_weight, None, are_classes)
    beside = _convert.dataset(np.empty((np.shape(X)[0], 0)), labels, None, sample_weight, None, are_classes)
    return _frames.native(X), beside


class LiveSweep:
    """Runs a grid of learners over a stream of any length, and predicts with the setting that has done best so far.

    The keywords are an algorithm's parameters and the options of `streamsweep live`. With no algorithm, a standard grid
    runs. The first rows settle the task, the labels and the columns, so give a first batch that shows them all, or
    name the labels with `classes`. Later rows must be of the same kind: tables, sparse matrices or dicts.
    """

    # What river asks of a model.
    _supervised = True

    def __init__(
        self,
        algorithm: str | None = None,
        *,
        half_life: float | None = None,
        classes: Iterable[Any] | None = None,
        **keywords: Any,
    ) -> None:
        self._algorithm, self._half_life, self._keywords = algorithm, half_life, keywords
        self._classes = [] if classes is None else list(classes)
        self._native: _native.Live | None = None
        # The caller's own value for the text of each label.
        self._labels = {_labels.spelling(label): label for label in self._classes}
        with _advice.noting(_advice.ONE_VALUE):
            _convert.experiment(algorithm, keywords)
        self._join_river()

    def _join_river(self) -> None:
        """River's metrics accept only its own kinds of model. Importing it here would slow everybody else down."""
        if river := sys.modules.get("river.base"):
            is_regression = self._keywords.get("task") == "regression"
            if type(self) is LiveSweep:
                self.__class__ = LiveRegression if is_regression else LiveClassification
            (river.Regressor if is_regression else river.Classifier).register(type(self))

    def _start(self, first: Any, label: str | None, classes: list[Any], **options: Any) -> _native.Live:
        experiment = _convert.experiment(self._algorithm, options | self._keywords)
        self._native = _native.Live(experiment, self._half_life, list(map(_labels.spelling, classes)), label, first)
        return self._native

    def _started(self) -> _native.Live:
        if self._native is None:
            raise ValueError(NO_ROWS)
        return self._native

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from each row of a frame, an array or a sparse matrix in turn. `y` may name a frame's column."""
        X, label = _frames.as_given(X), y if isinstance(y, str) else None
        are_classes = _frames.is_categorical(X[y] if label in (_frames.names(X) or []) else y)
        X, y, weights = _data.split(X, y, None, {"sample_weight": sample_weight})
        labels = _labels.Labels(y)
        if (live := self._native) is None:
            first = np.arange(min(FIRST_ROWS, np.shape(X)[0]))
            head, spelt = _frames.rows(X.tocsr() if sparse.issparse(X) else X, first), labels.spelt[: len(first)]
            live = self._start(_rows(head, spelt, None, are_classes), label, self._classes)
            for warning in labels.warnings + live.warnings():
                _advice.warn(warning, depth=1)
        texts = live.problem()[1]
        self._labels = dict(zip(texts, labels.originals(texts), strict=True)) | self._labels
        live.learn(_rows(X, labels.spelt, weights))
        return self

    def learn_one(self, x: Mapping[Any, Any], y: Any) -> None:
        """Learns from one row, whose keys are hashed. Without `classes`, a first `y` is a bool, 0, 1 or a float."""
        text = _labels.spelling(y)
        if (live := self._native) is None:
            live = self._start_with(x, y)
        live.learn((_named(x), text))

    def _start_with(self, x: Mapping[Any, Any], y: Any) -> _native.Live:
        if self._classes or self._keywords.get("task") == "regression":
            return self._start((_named(x), _labels.spelling(y)), None, self._classes)
        if isinstance(y, float | np.floating):
            return self._start((_named(x), _labels.spelling(y)), None, [], task="regression")
        if y not in (0, 1):
            raise ValueError(f"one row with the label {y!r} does not show the other labels; pass classes=")
        both = [False, True] if isinstance(y, bool | np.bool_) else [0, 1]
        self._labels = {_labels.spelling(label): label for label in both}
        return self._start((_named(x), None), None, both)

    def _label(self, text: str) -> Any:
        return self._labels[text] if text in self._labels else _labels.from_file(_labels.value_of(text))

    def _values(self, forecasts: list[tuple[str, float | None]]) -> list[Any]:
        task, _ = self._started().problem()
        if task == "multilabel":
            return [[self._label(own) for own in text.split(",")] for text, _ in forecasts]
        return [float(text) if task == "regression" else self._label(text) for text, _ in forecasts]

    def _chances(self, forecasts: list[tuple[str, float | None]]) -> dict[Any, NDArray[np.float64]]:
        if any(chance is None for _, chance in forecasts):
            raise ValueError("the leader has no probabilities; sweep logistic learners, as with rank_by='log_loss'")
        positive = np.array([chance for _, chance in forecasts], float)
        return dict(zip(map(self._label, self._started().problem()[1]), [1 - positive, positive], strict=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """The leader's prediction for each row. Nothing is learnt."""
        return np.asarray(pd.Series(self._values(self._started().predict(_rows(_frames.as_given(X))))))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For a binary logistic leader: the probability of each label, in sorted order."""
        chances = self._chances(self._started().predict(_rows(_frames.as_given(X))))
        return np.column_stack([chances[label] for label in _labels.in_order(chances)])

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        """The leader's prediction for one row, or None before the first row has been learnt."""
        return None if self._native is None else self._values(self._native.predict((_named(x), None)))[0]

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Any, float]:
        """Each label's probability, or none before the first row has been learnt."""
        chances = {} if self._native is None else self._chances(self._native.predict((_named(x), None)))
        return {label: float(chance[0]) for label, chance in chances.items()}

    @property
    def summary(self) -> pd.DataFrame:
        """`summary.csv`: one row for each setting, best first."""
        return frame(self._started().results()["summary"])

    @property
    def leader(self) -> pd.DataFrame:
        """`leader.csv`: which setting led when, and how its predictions fared."""
        return frame(self._started().results()["leader"])

    @property
    def best_params(self) -> dict[str, Any]:
        """The leader's values of the given parameters, and its `algorithm` if there are several learners."""
        found = self._started().results()
        leading = frame(found["summary"]).query(f"setting == {found['setting']}").iloc[0]
        return _winner.given_parameters(leading, found["experiment"])

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes the state and the results to a folder like that of `streamsweep live`."""
        self._started().save(folder)

    @classmethod
    def load(cls, folder: str | PathLike[str], **options: Any) -> Self:
        """Goes on from a folder. The options say where to run, such as `backend` and `threads`."""
        live = cls(**options)
        live._native = _native.Live.load(folder, live._hardware())
        return live

    def _hardware(self) -> _native.Experiment:
        options = {name: self._keywords.get(name) for name in WORKER_OPTIONS}
        return _convert.set_options(_native.Experiment(None), options)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_native": self._native and self._native.dump()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._native = state["_native"] and _native.Live.from_bytes(state["_native"], self._hardware())
        self._join_river()


class LiveClassification(LiveSweep):
    """River tells a model's task from its class."""


class LiveRegression(LiveSweep):
    """River tells a model's task from its class."""

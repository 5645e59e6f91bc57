"""What a sweep found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from . import _native, _winner
from ._estimators import OnlineLearner
from ._layout import Layout
from ._model import Model
from ._tables import Reported, frame

LayoutOf = Callable[[_native.Model], Layout]


@dataclass(frozen=True, eq=False)
class Result(Reported):
    """The tables of a sweep, with the columns of its CSV files, its best model and its report."""

    streams: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    comparisons: pd.DataFrame
    bounds: pd.DataFrame
    # None if the best setting's stream stopped early.
    best_model: Model | None
    # The models that `save_models` asks for, by setting.
    models: dict[int, Model]
    warnings: list[str]
    report: str = field(repr=False)
    # How the data was interpreted: its size, the task, the meaning of its labels. Then a summary of the bounds.
    notes: Sequence[str] = ()
    importance: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The experiment file's text, and a function that returns the winner as a learner.
    _experiment: str = field(default="", repr=False)
    _go_on: _winner.GoOn | None = field(default=None, repr=False)

    @classmethod
    def _of(cls, exported: dict[str, Any], warnings: list[str], layout_of: LayoutOf, go_on: _winner.GoOn) -> Self:
        # The models of one sweep have the same columns and labels.
        some = exported["model"] or next((model for _, model in exported["models"]), None)
        layout = layout_of(some) if some else Layout()
        return cls(
            streams=frame(exported["streams"]),
            summary=frame(exported["summary"]),
            curves=frame(exported["curves"]),
            comparisons=frame(exported["comparisons"]),
            bounds=frame(exported.get("bounds", {})),
            best_model=exported["model"] and Model(exported["model"], layout),
            models={setting: Model(model, layout) for setting, model in exported["models"]},
            warnings=warnings,
            report=exported["html"],
            notes=[*exported["notes"], *exported.get("about_bounds", [])],
            importance=frame(exported["importance"]),
            _experiment=exported["experiment"],
            _go_on=go_on,
        )

    @property
    def best_params(self) -> dict[str, Any]:
        """The winner's values of the given parameters, and its `algorithm` if there are several learners."""
        if self.summary.empty or not self._experiment:
            raise ValueError("this result has no winner's parameters; merge the shards, or run the sweep again")
        if (self.streams["status"] != "ok").all():
            raise ValueError("every stream stopped early, so no setting has won; `warnings` says what to change")
        return _winner.given_parameters(self.summary.iloc[0], self._experiment)

    @cached_property
    def best_estimator(self) -> OnlineLearner:
        """The winner as an estimator, with its preprocessing. Its `partial_fit` continues from the last round."""
        if self.best_model is None:
            raise ValueError("the best setting's stream stopped early, or this is a shard, so there is no estimator")
        if self._go_on is None:
            raise ValueError("a pickled result does not hold its data; take best_estimator before pickling")
        return _winner.estimator(self.best_model, self.summary.iloc[0], self._experiment, self._go_on)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_go_on": None}

    def __repr__(self) -> str:
        return f"<streamsweep.Result: {len(self.summary)} settings, {len(self.streams)} streams>"

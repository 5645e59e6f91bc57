"""scikit-learn's scores, from the held-out columns of a sweep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Split:
    """A batch's streams on one split, and the held-out labels that they were scored on."""

    streams: pd.DataFrame
    task: str
    classes: NDArray[Any]
    y: NDArray[Any]
    weights: NDArray[np.float64]

    def __getitem__(self, metric: str) -> Any:
        return self.streams[f"test_{metric}"].to_numpy()

    def default(self) -> Any:
        if self.task == "regression":
            return -self["mae"]
        return -self["cost"] / self.weights.sum() if self.task == "cost-sensitive" else 1 - self["error"]

    def of_positive(self, metric: str) -> Any:
        """The metric with label 1 as the positive class, as in scikit-learn, even if the other label is greater."""
        if self.classes[0] != 1:
            return self[metric]
        rows = self.weights[self.y == 1].sum()
        found = rows - self["false_positives"]
        predicted = found + self["false_negatives"]
        whole = {"precision": predicted, "recall": rows, "f1": (predicted + rows) / 2}[metric]
        # Subtracting sums of weights may leave a rounding error in place of 0.
        return np.where(whole > 1e-9 * rows, found, 0 * found) / np.maximum(whole, 1e-300)

    def r2(self) -> Any:
        mean = np.average(self.y, weights=self.weights)
        spread = np.average((self.y - mean) ** 2, weights=self.weights) if len(self.y) > 1 else np.nan
        return 1 - self["rmse"] ** 2 / spread if spread != 0 else 1 - np.sign(self["rmse"])


TWO_CLASSES = ("binary", "binary cost-sensitive")
# Each scorer, with the kinds of task that it applies to.
SCORERS: dict[str, tuple[Callable[[Split], Any], tuple[str, ...]]] = {
    "accuracy": (lambda split: 1 - split["error"], (*TWO_CLASSES, "multiclass")),
    "balanced_accuracy": (lambda split: 1 - split["balanced_error"], (*TWO_CLASSES, "multiclass")),
    "f1_macro": (lambda split: split["macro_f1"], (*TWO_CLASSES, "multiclass")),
    "f1": (lambda split: split.of_positive("f1"), TWO_CLASSES),
    "precision": (lambda split: split.of_positive("precision"), TWO_CLASSES),
    "recall": (lambda split: split.of_positive("recall"), TWO_CLASSES),
    "roc_auc": (lambda split: split["auc"], ("binary",)),
    "average_precision": (lambda split: split["average_precision"], ("binary",)),
    "neg_log_loss": (lambda split: -split["log_loss"], ("binary",)),
    "neg_mean_absolute_error": (lambda split: -split["mae"], ("regression",)),
    "neg_root_mean_squared_error": (lambda split: -split["rmse"], ("regression",)),
    "neg_mean_squared_error": (lambda split: -(split["rmse"] ** 2), ("regression",)),
    "r2": (Split.r2, ("regression",)),
}


def names_of(scoring: Any) -> list[Any]:
    """None stands for the default."""
    return list(scoring) if isinstance(scoring, list | tuple) else [scoring]


def check(names: Iterable[Any], task: str, classes: NDArray[Any]) -> None:
    """Refuses the scores that the whole data's task does not have."""
    kind = "binary cost-sensitive" if task == "cost-sensitive" and len(classes) == 2 else task
    fitting = [name for name, (_, kinds) in SCORERS.items() if kind in kinds]
    for name in names:
        if name is not None and (not isinstance(name, str) or name not in fitting):
            choices = ", ".join(["None", *fitting])
            raise ValueError(f"SweepSearch has no scoring={name!r} for a {kind} task; use GridSearchCV, or {choices}")
        if name == "average_precision" and classes[0] == 1:
            raise ValueError("average_precision takes the label 1 for the positive one; make that the greater label")


def needs_sorting(names: Iterable[Any]) -> bool:
    return any(name in ("roc_auc", "average_precision") for name in names)


def score(names: Iterable[Any], split: Split) -> list[Any]:
    return [split.default() if name is None else SCORERS[name][0](split) for name in names]

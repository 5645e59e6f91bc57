"""A sweep's best setting, as keywords and as an estimator."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from . import _labels, _native
from ._estimators import OnlineClassifier, OnlineLearner, OnlineRegressor
from ._model import Model

# Given the winning setting and the number of columns, returns the winner after its last round.
GoOn = Callable[[int, int | None], _native.Online]

COUNTS = ("degree", "budget", "match_budget", "max_support", "window")


def parameters(row: "pd.Series[Any]", names: Collection[str]) -> dict[str, Any]:
    """The values that a summary row has for the parameters in `names`."""

    def value(name: str, cell: Any) -> Any:
        if isinstance(cell, str):
            return cell
        return int(cell) if name in COUNTS and float(cell).is_integer() else float(cell)

    cells = ((str(name), cell) for name, cell in row.items() if name in names and not pd.isna(cell))
    return {"lambda_" if name == "lambda" else name: value(name, cell) for name, cell in cells}


def given_parameters(row: "pd.Series[Any]", experiment: str) -> dict[str, Any]:
    """A setting's values of the parameters that the experiment file gives, and its algorithm if there are several."""
    learners = _native.Experiment.parse(experiment).parameters()
    given = {name for learner in learners for name in learner}
    return parameters(row, given | ({"algorithm"} if len(learners) > 1 else set()))


def estimator(model: Model, row: "pd.Series[Any]", experiment: str, go_on: GoOn) -> OnlineLearner:
    written, layout, labels = _native.Experiment.parse(experiment), model._layout, model._layout.labels or []
    task = model._native.task()
    if task == "multilabel" or (task != "regression" and not labels):
        raise ValueError("an estimator takes neither sets of labels nor candidates; use best_model")
    given, options = parameters(row, {"algorithm", "gamma"}.union(*written.parameters())), written.estimator_options()
    made: OnlineLearner = OnlineClassifier() if labels else OnlineRegressor()
    own = {name: given.pop(name) for name in given.keys() - made.get_params().keys()}
    if isinstance(weights := options["class_weight"], dict):
        by_value = {_labels.value_of(text): weight for text, weight in weights.items()}
        values = zip(labels, map(_labels.value_of, model._native.labels()), strict=True)
        options["class_weight"] = {label: by_value[value] for label, value in values if value in by_value}
    costs = model._native.costs()
    costs = costs and ([row[::-1] for row in costs[::-1]] if layout.is_reversed else costs)
    made.set_params(**given, **options, step_parameters=own or None, costs=costs and np.array(costs))
    columns = max(model._native.columns(), default=0) + 1
    made._adopt(go_on(int(row["setting"]), layout.width), layout, columns)
    return made

"""A sweep's best setting, as keywords and as an estimator."""

import tomllib
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from . import _labels, _native
from ._estimators import OnlineClassifier, OnlineLearner, OnlineRegressor
from ._model import Model

COUNTS = ("degree", "budget", "match_budget", "max_support", "window")


def parameters(row: "pd.Series[Any]", names: Collection[str]) -> dict[str, Any]:
    """Those of some names that a row of a summary has."""

    def value(name: str, cell: Any) -> Any:
        if isinstance(cell, str):
            return cell
        return int(cell) if name in COUNTS and float(cell).is_integer() else float(cell)

    cells = ((str(name), cell) for name, cell in row.items() if name in names and not pd.isna(cell))
    return {"lambda_" if name == "lambda" else name: value(name, cell) for name, cell in cells}


def estimator(
    model: Model, row: "pd.Series[Any]", experiment: str, prepare: Callable[[], _native.Sweep]
) -> OnlineLearner:
    stored, written, layout = model._stored(), tomllib.loads(experiment), model._layout
    if stored["task"] == "multilabel" or stored["candidates"]:
        raise ValueError("an estimator takes neither sets of labels nor candidates; use best_model")
    options, features, labels = written["data"], stored["features"], layout.labels or []
    given = parameters(row, {"gamma", *(name for learner in written["learner"] for name in learner)})
    made: OnlineLearner = OnlineClassifier() if labels else OnlineRegressor()
    own = {name: given.pop(name) for name in given.keys() - made.get_params().keys()}
    weights = options.get("class_weight")
    if isinstance(weights, dict):
        by_value = {_labels.value_of(text): weight for text, weight in weights.items()}
        values = zip(labels, map(_labels.value_of, model._native.labels()), strict=True)
        weights = {label: by_value[value] for label, value in values if value in by_value}
    made.set_params(
        **given,
        step_parameters=own or None,
        costs=np.reshape(stored["costs"], (len(labels), -1)) if stored["costs"] else None,
        class_weight=weights,
        intercept=features["intercept"],
        average=options.get("average", False),
        epochs=options.get("epochs", 1),
        shuffle="permutations" in options,
        random_state=int(options.get("seed", 0)),
    )
    first = stored["source"].get("first_index", 0)
    made._adopt(
        prepare().go_on(int(row["setting"]), layout.width), layout, max(features["indices"], default=0) + 1 - first
    )
    return made

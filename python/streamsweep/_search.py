"""A grid search that runs its grid in lockstep."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _advice, _convert, _native
from ._estimators import NO_SCALE, ORDERING, OnlineClassifier, OnlineLearner
from ._sweep import sweep

# These select code or data, so each of their values needs a batch of its own.
UNSWEPT = {"algorithm", "step", "step_parameters", "join", "costs", "intercept", "average", *ORDERING}
# A sweep over kernels gives each only the parameters that it has, and the refit must too.
KERNEL_LACKS = _native.kernels()
SPLIT_GRID = {"NoEffect": "If only some settings take it, give a list of grids."}
Values = Sequence[Any] | NDArray[Any]
Grid = Mapping[str, Values]


def _batches(
    grid: Grid, gamma: float | str | None
) -> Iterator[tuple[dict[str, Any], dict[str, Values], NDArray[np.intp]]]:
    """Each batch's fixed and swept parameters, and its places in the order of `ParameterGrid`."""
    names = sorted(grid)
    # `auto` differs between kernels, so a sweep would take them one by one, out of this order.
    unswept = UNSWEPT | ({"kernel"} if any("auto" in str(own) for own in grid.get("gamma", [gamma])) else set())
    fixed = [name for name in names if name in unswept or any(value is None for value in grid[name])]
    places = np.arange(len(ParameterGrid(dict(grid)))).reshape([len(grid[name]) for name in names])
    for picks in itertools.product(*(range(len(grid[name])) for name in fixed)):
        picked = dict(zip(fixed, picks, strict=True))
        swept = {name: grid[name] for name in names if name not in picked}
        own = places[tuple(picked.get(name, slice(None)) for name in names)]
        yield {name: grid[name][pick] for name, pick in picked.items()}, swept, np.ravel(own)


class SweepSearch(MetaEstimatorMixin, BaseEstimator):
    """`GridSearchCV` for an `OnlineClassifier` or `OnlineRegressor`, with the whole grid as one batch on each split.

    A score is the accuracy, or minus the mean absolute error or the mean cost. A setting that stops early scores NaN.
    `backend` and a Dask `client` are those of `sweep`.
    """

    def __init__(
        self,
        estimator: OnlineLearner,
        param_grid: Grid | Sequence[Grid],
        *,
        cv: Any = None,
        refit: bool | Callable[[dict[str, Any]], int] = True,
        backend: str = "auto",
        client: Any = None,
    ) -> None:
        self.estimator, self.param_grid, self.cv = estimator, param_grid, cv
        self.refit, self.backend, self.client = refit, backend, client

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, and cannot be copied.
        copied = {name: clone(value, safe=False) for name, value in self.get_params(False).items() if name != "client"}
        return type(self)(**copied, client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}

    def _score_batch(self, estimator: OnlineLearner, swept: Grid, train: tuple[Any, Any], test: tuple[Any, Any]) -> Any:
        (X, y), (held_X, held_y), task, numbers = train, test, "regression", np.zeros(0)
        classes = np.zeros(0)
        if isinstance(estimator, OnlineClassifier):
            classes = np.unique(y)
            everything, codes = np.unique(np.concatenate([y, held_y]), return_inverse=True)
            task, numbers = estimator._declare(classes)
            # Costs from the difference of labels need the labels themselves.
            y, held_y = np.split(everything[codes] if isinstance(estimator.costs, str) else codes, [len(y)])
        keywords = {name: value for name, value in estimator._keywords(classes).items() if name not in swept}
        if "gamma" not in swept and "sigma2" not in swept and not isinstance(estimator.gamma, str):
            # An estimator's default gamma counts every column, and a sweep's only those that occur.
            kernels = swept.get("kernel", [estimator.kernel])
            probe = clone(estimator).set_params(**{name: values[0] for name, values in swept.items()})
            probe.set_params(kernel=min(kernels, key=lambda name: len(KERNEL_LACKS.get(name, ()))))
            keywords["gamma"] = probe._start(task, classes, numbers, X.shape[1]).parameter("gamma")
        keywords |= {"task": task, "backend": self.backend, "client": self.client, **swept}
        if self.client is None:
            keywords["threads"] = _convert.thread_cap()
        errors = sweep(X, y, test=(held_X, held_y), quiet=True, **keywords).streams["test_error"].to_numpy()
        return {"regression": -errors, "cost-sensitive": -errors / len(held_y)}.get(task, 1 - errors)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Scores every setting on every split, and with `refit` fits the best on all the data."""
        if not isinstance(self.estimator, OnlineLearner):
            raise TypeError("SweepSearch takes an OnlineClassifier or OnlineRegressor; put it last in any Pipeline")
        rows, targets = validate_data(self, X, y, accept_sparse="csr", y_numeric=not is_classifier(self))
        if is_classifier(self):
            check_classification_targets(targets)
        settings = list(ParameterGrid(self.param_grid))
        splits = list(check_cv(self.cv, targets, classifier=is_classifier(self)).split(rows, targets, groups))
        scores, first = np.empty((len(splits), len(settings))), 0
        for grid in [self.param_grid] if isinstance(self.param_grid, Mapping) else self.param_grid:
            for fixed, swept, places in _batches(grid, self.estimator.gamma):
                estimator = clone(self.estimator).set_params(**fixed)
                for split, parts in enumerate(splits):
                    train, test = ((rows[part], targets[part]) for part in parts)
                    with _advice.noting(SPLIT_GRID | NO_SCALE):
                        scores[split, first + places] = self._score_batch(estimator, swept, train, test)
            first += len(ParameterGrid(dict(grid)))

        means = scores.mean(axis=0)
        if np.isnan(means).all():
            raise ValueError("every setting stopped early; scale the data, or take smaller steps")
        names = sorted({name for setting in settings for name in setting})
        self.cv_results_ = {
            "params": settings,
            **{f"param_{name}": np.fromiter((own.get(name) for own in settings), object) for name in names},
            **{f"split{split}_test_score": own for split, own in enumerate(scores)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(np.nan_to_num(-means, nan=np.inf), method="min"),
        }
        self.n_splits_ = len(splits)
        self.best_index_ = int(self.refit(self.cv_results_) if callable(self.refit) else np.nanargmax(means))
        self.best_params_, self.best_score_ = settings[self.best_index_], float(means[self.best_index_])
        if self.refit:
            lacking = dict.fromkeys(KERNEL_LACKS.get(self.best_params_.get("kernel"), ()))
            self.best_estimator_ = clone(self.estimator).set_params(**self.best_params_ | lacking).fit(X, y)
        return self

    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_", msg="This %(name)s has no best estimator; fit it with refit=True")
        return self.best_estimator_

    @property
    def classes_(self) -> Any:
        """The best estimator's."""
        return self._best().classes_

    def predict(self, X: Any) -> Any:
        """The best estimator's."""
        return self._best().predict(X)

    @available_if(lambda self: is_classifier(self.estimator))
    def decision_function(self, X: Any) -> Any:
        """The best estimator's."""
        return self._best().decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """The best estimator's: accuracy, or R²."""
        return float(self._best().score(X, y))

"""A grid search that runs its grid in lockstep."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from . import _advice, _convert, _native, _scoring
from ._estimators import NO_SCALE, ORDERING, OnlineClassifier, OnlineLearner
from ._sweep import sweep

# These parameters select code or data, so each of their values needs a separate batch.
UNSWEPT = {"algorithm", "step", "step_parameters", "join", "costs", "intercept", "average", *ORDERING}
UNSWEPT |= {"surrogate", "covariance", "class_weight"}
# A sweep gives each kernel only the parameters that it takes, and the refit must do the same.
KERNEL_LACKS = _native.kernels()
SPLIT_GRID = {"NoEffect": "If only some settings take it, give a list of grids."}
SORTED = (
    "the rows are sorted by label, which misleads an online learner; give the estimator shuffle=True. "
    "Shuffling suits only data whose order means nothing"
)
Values = Sequence[Any] | NDArray[Any]
Grid = Mapping[str, Values]


def _batches(
    grid: Grid, gamma: float | str | None
) -> Iterator[tuple[dict[str, Any], dict[str, Values], NDArray[np.intp]]]:
    """Each batch's fixed and swept parameters, and the indices of its settings in `ParameterGrid`."""
    names = sorted(grid)
    # gamma="auto" differs between kernels, so a sweep would run the kernels one by one, in a different order.
    unswept = UNSWEPT | ({"kernel"} if any("auto" in str(own) for own in grid.get("gamma", [gamma])) else set())
    fixed = [name for name in names if name in unswept or any(value is None for value in grid[name])]
    places = np.arange(len(ParameterGrid(dict(grid)))).reshape([len(grid[name]) for name in names])
    for picks in itertools.product(*(range(len(grid[name])) for name in fixed)):
        picked = dict(zip(fixed, picks, strict=True))
        swept = {name: grid[name] for name in names if name not in picked}
        own = places[tuple(picked.get(name, slice(None)) for name in names)]
        yield {name: grid[name][pick] for name, pick in picked.items()}, swept, np.ravel(own)


def _results(settings: list[dict[str, Any]], scores: Mapping[str, NDArray[np.float64]]) -> dict[str, Any]:
    """`cv_results_`, from each score by split and setting."""
    results: dict[str, Any] = {"params": settings}
    for name in sorted({name for setting in settings for name in setting}):
        results[f"param_{name}"] = np.fromiter((own.get(name) for own in settings), object)
    for name, table in scores.items():
        results |= {f"split{split}_test_{name}": own for split, own in enumerate(table)}
        # Ignore splits on which no setting has a score, since they cannot tell the settings apart.
        scored = table[is_scored] if (is_scored := ~np.isnan(table).all(axis=1)).any() else table
        results[f"mean_test_{name}"], results[f"std_test_{name}"] = scored.mean(axis=0), scored.std(axis=0)
        results[f"rank_test_{name}"] = rankdata(np.nan_to_num(-scored.mean(axis=0), nan=np.inf), method="min")
    return results


def _usable(splits: list[Any], labels: Any) -> dict[int, Any]:
    """The splits with at least two training classes, of which at least one occurs in the test part."""
    usable = {}
    for split, (train, test) in enumerate(splits):
        if len(classes := np.unique(labels[train])) > 1 and np.isin(labels[test], classes).any():
            usable[split] = train, test
        else:
            _advice.warn(f"split {split} lacks classes to learn from, and has no score; split by class", depth=3)
    return usable


def _is_sorted(labels: Any) -> bool:
    """Whether neighbours differ in label far less often than they would after a shuffle."""
    counts = np.unique(labels, return_counts=True)[1]
    shuffled = len(labels) - (counts**2).sum() / len(labels)
    return bool(shuffled >= 4 * len(counts) and 4 * (labels[1:] != labels[:-1]).sum() < shuffled)


def _refits_with(method: str) -> Callable[["SweepSearch"], bool]:
    def check(search: "SweepSearch") -> bool:
        if not search.refit:
            raise AttributeError(f"`{method}` needs a best estimator; fit with refit=True")
        return bool(getattr(getattr(search, "best_estimator_", search.estimator), method))

    return check


class SweepSearch(MetaEstimatorMixin, BaseEstimator):
    """`GridSearchCV` for an `OnlineClassifier` or `OnlineRegressor`, with the whole grid as one batch on each split.

    `scoring` is a scikit-learn scorer name, or a list of them. The default score is the accuracy, or minus the mean
    absolute error or the mean cost. A setting that stops early scores NaN.
    `backend` and a Dask `client` mean the same as in `sweep`.
    """

    # The default for searches that were pickled without this attribute.
    scoring: str | Sequence[str] | None = None

    def __init__(
        self,
        estimator: OnlineLearner,
        param_grid: Grid | Sequence[Grid],
        *,
        scoring: str | Sequence[str] | None = None,
        cv: Any = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        backend: str = "auto",
        client: Any = None,
    ) -> None:
        self.estimator, self.param_grid, self.scoring, self.cv = estimator, param_grid, scoring, cv
        self.refit, self.backend, self.client = refit, backend, client

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, and cannot be copied.
        copied = {name: clone(value, safe=False) for name, value in self.get_params(False).items() if name != "client"}
        return type(self)(**copied, client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}

    def get_metadata_routing(self) -> Any:
        """`groups` go to the splitter, and `sample_weight` to the estimator and the scorer, as in `GridSearchCV`."""
        router = MetadataRouter(owner=self)
        router.add(estimator=self.estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
        scoring = MethodMapping().add(caller="fit", callee="score").add(caller="score", callee="score")
        router.add(scorer=self._scorer(self.estimator), method_mapping=scoring)
        return router.add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))

    def _scorer(self, estimator: OnlineLearner) -> Any:
        names = _scoring.names_of(self.scoring)
        return check_scoring(estimator, self.refit if self.refit in names else names[0])

    def _settings(self) -> list[dict[str, Any]]:
        return list(ParameterGrid(self.param_grid))

    def _score_batch(self, estimator: OnlineLearner, swept: Grid, train: tuple[Any, ...], test: tuple[Any, ...]) -> Any:
        """A row of scores for each name in `scoring`."""
        (X, y, weights), (held_X, held_y, held_weights), names = train, test, _scoring.names_of(self.scoring)
        task, classes, numbers, held_labels = "regression", np.zeros(0), np.zeros(0), held_y
        if isinstance(estimator, OnlineClassifier):
            classes = np.unique(y)
            everything, codes = np.unique(np.concatenate([y, held_y]), return_inverse=True)
            task = estimator._declare(classes)[0]
            # Costs from the difference of labels need the labels themselves.
            y, held_y = np.split(everything[codes] if isinstance(estimator.costs, str) else codes, [len(y)])
            numbers = np.unique(y).astype(np.float64)
        keywords = {name: value for name, value in estimator._keywords(classes, numbers).items() if name not in swept}
        if "gamma" not in swept and "sigma2" not in swept and not isinstance(estimator.gamma, str):
            # An estimator's default gamma counts every column, but a sweep's counts only the columns that occur.
            kernels = swept.get("kernel", [estimator.kernel])
            probe = clone(estimator).set_params(**{name: values[0] for name, values in swept.items()})
            probe.set_params(kernel=min(kernels, key=lambda name: len(KERNEL_LACKS.get(name, ()))))
            keywords["gamma"] = probe._start(task, classes, numbers, X.shape[1]).parameter("gamma")
        keywords |= {"task": task, "backend": self.backend, "client": self.client, **swept}
        # An estimator takes its features as they stand.
        keywords |= {"sample_weight": weights, "test_weight": held_weights, "literal": True}
        keywords |= {"metrics": "auc"} if _scoring.needs_sorting(names) else {}
        if self.client is None:
            keywords["threads"] = _convert.thread_cap()
        streams = sweep(X, y, test=(held_X, held_y), quiet=True, **keywords).streams
        held_weights = np.ones(len(held_y)) if held_weights is None else held_weights
        return _scoring.score(names, _scoring.Split(streams, task, classes, held_labels, held_weights))

    def _score_grid(self, rows: Any, targets: Any, weights: Any, splits: list[Any]) -> NDArray[np.float64]:
        """The scores by name in `scoring`, split and setting. `weights` are for training and for scoring."""
        names, first = _scoring.names_of(self.scoring), 0
        scores = np.full((len(names), len(splits), len(ParameterGrid(self.param_grid))), np.nan)
        classes = np.unique(targets) if is_classifier(self) else np.zeros(0)
        usable = _usable(splits, targets) if len(classes) else dict(enumerate(splits))
        for grid in [self.param_grid] if isinstance(self.param_grid, Mapping) else self.param_grid:
            for fixed, swept, places in _batches(grid, self.estimator.gamma):
                estimator = clone(self.estimator).set_params(**fixed)
                if "neg_log_loss" in names and not estimator._is_logistic():
                    raise ValueError("neg_log_loss needs probabilities; give every setting surrogate='logistic'")
                _scoring.check(names, estimator._declare(classes)[0] if len(classes) else "regression", classes)
                for split, (train, test) in usable.items():
                    learnt, held = (
                        (rows[part], targets[part], None if own is None else own[part])
                        for part, own in zip((train, test), weights, strict=True)
                    )
                    # A clone copies any RandomState, and so draws the same seed on each split.
                    with _advice.noting(SPLIT_GRID | NO_SCALE):
                        found = self._score_batch(clone(estimator), swept, learnt, held)
                    scores[:, split, first + places] = found
            first += len(ParameterGrid(dict(grid)))
        return scores

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Scores every setting on every split, and with `refit` fits the best on all the data.

        `sample_weight` applies to training and to the scores.
        """
        if not isinstance(self.estimator, OnlineLearner):
            raise TypeError("SweepSearch takes an OnlineClassifier or OnlineRegressor; put it last in any Pipeline")
        for stale in ("best_estimator_", "best_index_", "best_params_", "best_score_"):
            self.__dict__.pop(stale, None)
        names = list(self.scoring) if isinstance(self.scoring, list | tuple) else ["score"]
        is_several = isinstance(self.scoring, list | tuple)
        if is_several and self.refit and not callable(self.refit) and self.refit not in names:
            raise ValueError(f"with several scores, refit must say which decides; give one of {names}, or False")
        score_weight = sample_weight
        if get_config()["enable_metadata_routing"]:
            given = {
                name: own for name, own in [("groups", groups), ("sample_weight", sample_weight)] if own is not None
            }
            routed = process_routing(self, "fit", **given)
            groups, sample_weight = routed.splitter.split.get("groups"), routed.estimator.fit.get("sample_weight")
            score_weight = routed.scorer.score.get("sample_weight")
        rows, targets = validate_data(
            self, _convert.unmasked(X), y, accept_sparse="csr", y_numeric=not is_classifier(self)
        )
        if is_classifier(self):
            check_classification_targets(targets)
            if _is_sorted(targets) and not all(own.get("shuffle", self.estimator.shuffle) for own in self._settings()):
                _advice.warn(SORTED, depth=1)
        weights, settings = _convert.weights(sample_weight), self._settings()
        check_consistent_length(targets, weights)
        splits = list(check_cv(self.cv, targets, classifier=is_classifier(self)).split(rows, targets, groups))
        scores = dict(
            zip(names, self._score_grid(rows, targets, (weights, _convert.weights(score_weight)), splits), strict=True)
        )
        if all(np.isnan(own).all() for own in scores.values()):
            raise ValueError("no setting has a score; scale the data, take smaller steps, or split by class")
        self.cv_results_, self.n_splits_ = _results(settings, scores), len(splits)
        if is_several and not self.refit:
            return self
        deciding = self.refit if self.refit in names else names[0]
        best = (
            self.refit(self.cv_results_) if callable(self.refit) else self.cv_results_[f"rank_test_{deciding}"].argmin()
        )
        self.best_index_, self.best_params_ = int(best), settings[best]
        self.best_score_ = float(self.cv_results_[f"mean_test_{deciding}"][best])
        if self.refit:
            lacking = dict.fromkeys(KERNEL_LACKS.get(self.best_params_.get("kernel", ""), ()))
            self.best_estimator_ = clone(self.estimator).set_params(**self.best_params_ | lacking).fit(X, y, weights)
        return self

    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_", msg="This %(name)s has no best estimator; fit it with refit=True")
        return self.best_estimator_

    @property
    def classes_(self) -> Any:
        """The best estimator's classes."""
        return self._best().classes_

    @available_if(_refits_with("predict"))
    def predict(self, X: Any) -> Any:
        """The best estimator's predictions."""
        return self._best().predict(X)

    @available_if(_refits_with("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """The best estimator's probabilities."""
        return self._best().predict_proba(X)

    @available_if(_refits_with("decision_function"))
    def decision_function(self, X: Any) -> Any:
        """The best estimator's scores."""
        return self._best().decision_function(X)

    def score(self, X: Any, y: Any, **params: Any) -> float:
        """The best estimator's score by `scoring`, or without that its accuracy or R²."""
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "score", **params).scorer.score
        return float(self._scorer(self._best())(self._best(), X, y, **params))

"""scikit-learn estimators for every learner."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _advice, _convert, _labels, _native
from ._layout import Layout
from ._model import Model

BINARY_ALGORITHMS = [name for name, tasks in _native.algorithms().items() if tasks == ["binary"]]
BINARY_PARAMETERS = [name for name, tasks in _native.parameters().items() if tasks == ["binary"]]
# Only `fit` uses these arguments; `partial_fit` ignores them.
ORDERING = ("epochs", "shuffle", "random_state")
NO_SCALE = {"OutOfRange": "An estimator has no `scale`; put a scaler before it in a Pipeline."}


@functools.cache
def _fixed_at_start(constructor: Callable[..., None]) -> list[str]:
    return sorted(name for name in inspect.signature(constructor).parameters if name not in ("self", *ORDERING))


def _by_number(weights: Mapping[Any, float], classes: NDArray[Any], numbers: NDArray[np.float64]) -> dict[float, float]:
    """As in scikit-learn, a label that the data lacks is an error unless every class has its weight."""
    found = {float(number): weights[label] for label, number in zip(classes, numbers, strict=True) if label in weights}
    if len(found) < min(len(weights), len(classes)):
        raise ValueError(f"class_weight names a label that y lacks; use those of {classes}")
    return found


def _column(y: Any, rows: int) -> NDArray[Any] | None:
    """y as a flat array of labels, or None if it needs scikit-learn's full validation."""
    is_flat = type(y) is np.ndarray or (type(y) is list and all(np.isscalar(label) for label in y))
    column = np.asarray(y) if is_flat else None
    return column if column is not None and column.shape == (rows,) and column.dtype.kind in "biufU" else None


class OnlineLearner(BaseEstimator):
    """What the classifier and the regressor share."""

    # Defaults for estimators that were pickled without these attributes.
    join: str | None = None
    surrogate: str | None = None
    r: float | None = None
    confidence: float | None = None
    covariance: str | None = None
    forget: float | None = None
    schedule: str | None = None
    l1: float | None = None
    l2: float | None = None
    frequencies: int | None = None
    positive_weight: float | None = None
    class_weight: str | Mapping[Any, float] | None = None
    gamma: float | str | None
    classes_: NDArray[Any]
    # The layout of the sweep that this estimator came from, if any.
    _layout: Layout | None = None

    def __init__(
        self,
        algorithm: str = "pa1",
        *,
        gamma1: float | None = None,
        kappa: float | None = None,
        blend: float | None = None,
        c: float | None = None,
        step: str | None = None,
        step_parameters: Mapping[str, float] | None = None,
        epsilon: float | None = None,
        gamma2: float | None = None,
        update: str | None = None,
        costs: Any = None,
        kernel: str | None = None,
        gamma: float | str | None = None,
        sigma2: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        eta: float | None = None,
        join: str | None = None,
        u: float | None = None,
        match_budget: int | None = None,
        budget: int | None = None,
        when_full: str | None = None,
        max_support: int | None = None,
        beta: float | None = None,
        window: int | str | None = None,
        rate: float | None = None,
        lambda_: float | None = None,
        margin: float | None = None,
        decay: float | None = None,
        surrogate: str | None = None,
        r: float | None = None,
        confidence: float | None = None,
        covariance: str | None = None,
        forget: float | None = None,
        schedule: str | None = None,
        l1: float | None = None,
        l2: float | None = None,
        frequencies: int | None = None,
        positive_weight: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        intercept: bool = True,
        average: bool = False,
        epochs: int = 1,
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        # scikit-learn wants each argument stored unchanged, under its own name.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learner")

    def _keywords(self, classes: NDArray[Any], numbers: NDArray[np.float64]) -> dict[str, Any]:
        """The estimator's arguments as keywords of `sweep`, including `algorithm`. `numbers` encode `classes`."""
        keywords: dict[str, Any] = self.get_params(deep=False)
        seed = keywords.pop("random_state")
        if seed is not None and not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        keywords |= {"seed": seed, "permutations": int(keywords.pop("shuffle"))}
        keywords["costs"] = _labels.cost_matrix(self.costs, classes)
        if isinstance(self.class_weight, Mapping):
            keywords["class_weight"] = _by_number(self.class_weight, classes, numbers)
        named = keywords.pop("step_parameters") or {}
        return keywords | dict(named)

    def _start(self, task: str, classes: NDArray[Any], numbers: NDArray[np.float64], columns: int) -> _native.Online:
        keywords = self._keywords(classes, numbers) | {"task": task}
        return _native.Online.start(_convert.experiment(keywords.pop("algorithm"), keywords), columns, numbers)

    def _learn(
        self, learner: _native.Online, X: Any, targets: NDArray[np.float64], weights: Any, is_whole: bool
    ) -> Self:
        said: list[str] = []
        if is_whole and weights is not None and not np.any(np.asarray(weights)):
            raise ValueError("every sample weight is zero, so nothing could be learnt; give some rows more")
        params = ((name, getattr(self, name)) for name in _fixed_at_start(type(self).__init__))
        given = {name: own if own is not None and np.isscalar(own) else repr(own) for name, own in params}
        first = getattr(self, "_first_given", given) if self.__sklearn_is_fitted__() else given
        if changed := [name for name in first if first[name] != given[name]]:
            said.append(f"partial_fit goes on with the `{changed[0]}` that it started with; call fit to start again")

        def listen(kind: str, value: Any) -> None:
            if kind == "warning":
                said.append(value)

        with _advice.noting(NO_SCALE):
            learner.learn(_convert.dataset(X, targets, None, weights), is_whole, _convert.threads_for(X), listen)
        self._learner, self._first_given = learner, first
        for warning in said:
            _advice.warn(warning, depth=3)
        return self

    def _adopt(self, learner: _native.Online, layout: Layout, least_width: int) -> None:
        """Continues from a sweep's learner, which holds the sweep's scaling."""
        self._learner, self._layout, self.n_features_in_ = learner, layout, layout.width or least_width
        if layout.labels:
            self.classes_ = np.array(layout.labels[:: -1 if layout.is_reversed else 1])

    def _aligned(self, X: Any) -> Any:
        if self._layout is None:
            return _convert.unmasked(X)
        rows = sparse.csr_array(self._layout.align(X)[0], copy=True)
        # A LIBSVM file does not say how many columns it has.
        rows.resize((rows.shape[0], self.n_features_in_))
        return rows

    def _forget(self) -> None:
        if self.__dict__.pop("_layout", None) and self.model_._stored()["features"]["scale"] != "none":
            _advice.warn("fit starts again without the sweep's scaling; put a scaler before it in a Pipeline", depth=2)
        self.__dict__.pop("_learner", None)

    def _is_valid(self, X: Any) -> bool:
        """Whether X would pass scikit-learn's checks unchanged. They take far longer than learning one row."""
        if not self.__sklearn_is_fitted__() or hasattr(self, "feature_names_in_") or not _convert.is_plain(X):
            return False
        values = X if isinstance(X, np.ndarray) else X.data
        return bool(X.shape[0] > 0 and X.shape[1] == self.n_features_in_ and np.isfinite(values).all())

    def _scores(self, X: Any) -> NDArray[np.float64]:
        if not self._is_valid(X := self._aligned(X)):
            check_is_fitted(self)
            X = validate_data(self, X, accept_sparse="csr", reset=False)
        scores = _convert.scores(self._learner.scores(_convert.dataset(X)), X.shape[0])
        return self._layout.in_sorted_order(scores) if self._layout else scores

    @property
    def model_(self) -> Model:
        """The current model, which can be saved as a `model.json`."""
        check_is_fitted(self)
        names, labels = (getattr(self, name, None) for name in ("feature_names_in_", "classes_"))
        layout = Layout(
            None if names is None else list(names), self.n_features_in_, [] if labels is None else list(labels)
        )
        return Model(self._learner.model(), self._layout or layout)

    @property
    def counts_(self) -> dict[str, int]:
        """The rounds, mistakes, updates and support so far."""
        check_is_fitted(self)
        return self._learner.counts()

    @property
    def state_hash_(self) -> str:
        """The `state_hash` of a sweep with the same setting on the same rows."""
        check_is_fitted(self)
        return self._learner.state_hash()

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A linear learner's weights, shaped as scikit-learn's are."""
        return self._weights()[..., : self.n_features_in_]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The weight of a linear learner's constant feature, or 0."""
        return np.atleast_1d(self._weights()[..., self.n_features_in_ :].sum(axis=-1))

    def _weights(self) -> NDArray[np.float64]:
        weights = self.model_._weights(self.n_features_in_)
        if weights is None:
            raise AttributeError("a kernel learner has no weights; use decision_function or model_")
        return weights if isinstance(self, ClassifierMixin) else weights[0]


class OnlineClassifier(ClassifierMixin, OnlineLearner):
    """Any learner, for binary, multiclass or, given `costs`, cost-sensitive classification.

    The parameters are those of the command line, and None is each one's default; `step_parameters` gives the names in
    a custom `step`. `fit` makes `epochs` passes, shuffled by `random_state` if `shuffle`. `partial_fit` makes one, in
    order.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._is_only_binary()
        return tags

    def _is_only_binary(self) -> bool:
        has_binary_parameter = any(getattr(self, name) is not None for name in BINARY_PARAMETERS)
        return self.algorithm in BINARY_ALGORITHMS or has_binary_parameter or self.covariance == "full"

    def _declare(self, classes: NDArray[Any]) -> tuple[str, NDArray[np.float64]]:
        """The task, and the numbers that stand for the classes."""
        if len(classes) < 2:
            raise ValueError("y has only one class; give examples of at least two")
        if len(classes) > 2 and self._is_only_binary():
            raise ValueError(f"Only binary classification is supported by {self.algorithm} with these parameters")
        if self.costs is None:
            return "binary" if len(classes) == 2 else "multiclass", np.arange(len(classes), dtype=np.float64)
        if isinstance(self.costs, str) and classes.dtype.kind not in "biuf":
            raise ValueError(f"costs={self.costs!r} needs numeric labels; give a matrix")
        return "cost-sensitive", (classes if isinstance(self.costs, str) else np.arange(len(classes))).astype(float)

    def _is_logistic(self) -> bool:
        return self.surrogate == "logistic" or (self.surrogate is None and self.algorithm == "ftrl")

    def _is_reversed(self) -> bool:
        """Whether this is the winner of a sweep whose positive class is the first of `classes_`."""
        return self._layout is not None and self._layout.is_reversed

    def _find(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        # A sweep sorts names such as "9" and "10" as numbers.
        order = self.classes_.argsort()
        return order.take(self.classes_.searchsorted(labels, sorter=order), mode="clip")

    def _places(self, X: Any, y: Any, classes: Any) -> NDArray[np.intp] | None:
        """Each label's index in `classes_`, or None if the batch needs full validation."""
        if not self._is_valid(X) or (labels := _column(y, X.shape[0])) is None:
            return None
        if labels.dtype.kind != self.classes_.dtype.kind or not (
            classes is None or np.array_equal(classes, self.classes_)
        ):
            return None
        places = self._find(labels)
        return places if (self.classes_[places] == labels).all() else None

    def _fit(self, X: Any, y: Any, classes: Any, weights: Any, is_whole: bool) -> Self:
        step = -1 if self._is_reversed() else 1
        if (places := self._places(X := self._aligned(X), y, classes)) is not None:
            return self._learn(self._learner, X, self._declare(self.classes_)[1][::step][places], weights, is_whole)
        is_first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, accept_sparse="csr", reset=is_first)
        check_classification_targets(y)
        if is_first:
            if classes is None and not is_whole:
                raise ValueError("the first call of partial_fit needs `classes`; list every label there")
            self.classes_ = unique_labels(y if is_whole else classes)
        elif classes is not None and not np.array_equal(unique_labels(classes), np.sort(self.classes_)):
            raise ValueError(f"`classes` differs from the first call's, {self.classes_}; give the same, or none")
        if len(unknown_labels := np.setdiff1d(y, self.classes_)):
            raise ValueError(f"the label {unknown_labels[0]} is not among the classes; list it in the first call")
        task, numbers = self._declare(self.classes_)
        learner = self._start(task, self.classes_, numbers, X.shape[1]) if is_first else self._learner
        return self._learn(learner, X, numbers[::step][self._find(y)], weights, is_whole)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains from scratch."""
        self._forget()
        return self._fit(X, y, None, sample_weight, is_whole=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Continues training. The first call needs all the `classes`."""
        return self._fit(X, y, classes, sample_weight, is_whole=False)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class. With two classes there is one score, which is positive for the second class."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    def _has_probabilities(self) -> bool:
        if not self._is_logistic() or len(getattr(self, "classes_", ())) > 2:
            raise AttributeError("probabilities need two classes, and ftrl, ogd or adagrad with surrogate='logistic'")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of the two classes."""
        return np.asarray(expit(np.outer(self._scores(X), [-1, 1])))

    def predict(self, X: Any) -> NDArray[Any]:
        """The predicted classes. A score of 0, or a tie, goes to the lowest class."""
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return np.asarray(self.classes_[scores.argmax(axis=1)])
        return np.asarray(self.classes_[(scores >= 0 if self._is_reversed() else scores > 0).astype(int)])


class OnlineRegressor(RegressorMixin, OnlineLearner):
    """Any learner that supports regression, under the ε-insensitive loss. Takes `OnlineClassifier`'s arguments."""

    def _fit(self, X: Any, y: Any, weights: Any, is_whole: bool) -> Self:
        is_first = not self.__sklearn_is_fitted__()
        targets = _column(y, X.shape[0]) if self._is_valid(X := self._aligned(X)) else None
        if targets is None or targets.dtype.kind == "U" or not np.isfinite(targets).all():
            X, targets = validate_data(self, X, y, accept_sparse="csr", y_numeric=True, reset=is_first)
        learner = self._start("regression", np.zeros(0), np.zeros(0), X.shape[1]) if is_first else self._learner
        return self._learn(learner, X, np.array(targets, np.float64), weights, is_whole)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains from scratch."""
        self._forget()
        return self._fit(X, y, sample_weight, is_whole=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Continues training."""
        return self._fit(X, y, sample_weight, is_whole=False)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The score of each row."""
        return self._scores(X)

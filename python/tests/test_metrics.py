import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import streamsweep
from streamsweep import OnlineClassifier, OnlineRegressor, SweepSearch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def few_values(classes, seed=0):
    """Rows of 0 and 1, so that many scores tie."""
    X, y = make_classification(
        500,
        6,
        n_informative=4,
        n_classes=classes,
        weights=[0.6] + [0.4 / (classes - 1)] * (classes - 1),
        random_state=seed,
    )
    return (X > 0).astype(float), y


@pytest.mark.parametrize("held", [[0, 1], [0], [1]])
@pytest.mark.parametrize("learner", [{"algorithm": "perceptron"}, {"algorithm": "arow", "gamma": 0.5, "eta": 0.3}])
def test_binary_metrics_equal_scikit_learns_with_ties_and_a_lacking_class(learner, held):
    X, y = few_values(2)
    X_test, y_test = (part[300:][np.isin(y[300:], held)] for part in (X, y))
    result = streamsweep.sweep(X[:300], y[:300], **learner, test=(X_test, y_test), metrics=["auc"], quiet=True)
    scores, guesses = result.best_model.decision_function(X_test), result.best_model.predict(X_test)
    assert len(set(scores)) < len(scores) / 1.5
    expected = {
        "balanced_error": 1 - metrics.balanced_accuracy_score(y_test, guesses),
        "f1": metrics.f1_score(y_test, guesses),
        "macro_f1": metrics.f1_score(y_test, guesses, average="macro"),
        "precision": metrics.precision_score(y_test, guesses),
        "recall": metrics.recall_score(y_test, guesses),
        "auc": metrics.roc_auc_score(y_test, scores),
        "average_precision": metrics.average_precision_score(y_test, scores),
    }
    found = {name: result.streams[f"test_{name}"][0] for name in expected}
    assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


def assert_same_scores(estimator, grid, X, y, scoring, cv, tolerance=1e-12):
    ours, theirs = (
        search(estimator, grid, scoring=scoring, cv=cv, refit=scoring[0]).fit(X, y)
        for search in (SweepSearch, GridSearchCV)
    )
    for key in [key for key in theirs.cv_results_ if key.startswith("split")]:
        assert ours.cv_results_[key] == pytest.approx(theirs.cv_results_[key], abs=tolerance, nan_ok=True), key
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=tolerance)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y), abs=tolerance)


@pytest.mark.parametrize("first", [0, 1])
def test_a_binary_search_has_grid_searchs_scores_whichever_label_is_1(first):
    X, y = few_values(2)
    names = ["f1", "precision", "recall", "accuracy", "balanced_accuracy", "f1_macro"]
    grid = {"rate": [0.1, 1], "surrogate": ["hinge", "logistic"], "class_weight": [None, "balanced", {1: 3}]}
    ranking = ["roc_auc", "average_precision"][: 2 - first]
    assert_same_scores(OnlineClassifier("adagrad"), grid, X, y + first, names + ranking, 3)
    assert_same_scores(OnlineClassifier(costs=[[0, 1], [3, 0]]), {"c": [0.1, 1]}, X, y + first, names, 3)


@pytest.mark.parametrize("classes", [3, 4])
def test_a_search_has_grid_searchs_scores_where_a_fold_lacks_a_class(classes):
    X, y = few_values(classes)
    order = np.argsort(y == classes - 1, kind="stable")
    names = ["f1_macro", "balanced_accuracy", "accuracy"]
    assert_same_scores(OnlineClassifier("arow"), {"r": [0.1, 10]}, X[order], y[order], names, KFold(3))


def test_a_regression_search_has_grid_searchs_scores(plane):
    X, names = plane[0], ["r2", "neg_root_mean_squared_error", "neg_mean_squared_error", "neg_mean_absolute_error"]
    assert_same_scores(OnlineRegressor("ogd"), {"rate": [0.03, 1]}, X, X[:, 0] + X[:, 1] ** 2, names, 3, 1e-5)


def test_a_search_names_the_scores_that_it_has(plane):
    with pytest.raises(ValueError, match=r"no scoring='r2' for a binary task.*roc_auc"):
        SweepSearch(OnlineClassifier(), {"c": [1]}, scoring="r2").fit(*plane)


def test_a_search_draws_one_seed_for_all_splits(plane):
    estimator = OnlineClassifier(shuffle=True, random_state=np.random.RandomState(1))
    assert_same_scores(estimator, {"c": [0.1, 1]}, *plane, ["accuracy"], 4)


def test_without_a_refit_a_search_has_no_best_estimator_and_no_predict(plane):
    search = SweepSearch(OnlineClassifier(), {"c": [0.1, 1]}).fit(*plane)
    assert hasattr(search, "predict") and not hasattr(search, "predict_proba")
    search.set_params(refit=False).fit(*plane)
    assert not any(hasattr(search, name) for name in ["best_estimator_", "predict", "decision_function"])
    assert search.best_params_["c"] in [0.1, 1]


def test_groups_reach_the_splitter_under_metadata_routing(plane):
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            make_pipeline(StandardScaler(), search(OnlineClassifier(), {"c": [0.1, 1]}, cv=GroupKFold(3)))
            .fit(*plane, groups=np.arange(400) % 7)[-1]
            .cv_results_["mean_test_score"]
            for search in (SweepSearch, GridSearchCV)
        )
    assert ours == pytest.approx(theirs)

import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

import streamsweep
from streamsweep import OnlineClassifier, OnlineRegressor, SweepSearch, SweepWarning

LEARNERS = [
    *({"algorithm": name} for name in ["general", "pa", "pa1", "pa2", "perceptron"]),
    {"algorithm": "ogd", "surrogate": "logistic", "positive_weight": 2},
    {"algorithm": "adagrad", "class_weight": {"no": 0.5}},
    {"algorithm": "arow", "covariance": "full"},
    {"algorithm": "arow", "forget": 0.01},
    {"algorithm": "ftrl", "l1": 2},
    {"algorithm": "ogd", "schedule": "constant", "gamma": 0.3, "frequencies": 20},
    {"algorithm": "scw", "covariance": "full", "gamma": 0.3, "eta": 0.5},
    {"algorithm": "adagrad", "gamma": 0.3, "eta": 0.5},
    {"algorithm": "custom", "step": "upper/sqrt(round)"},
    {"algorithm": "pa1", "kernel": "polynomial", "gamma": 0.3, "coef0": 1},
    {"algorithm": "projectron", "gamma": 0.3},
    {"algorithm": "projectron++", "gamma": 0.3, "budget": 12, "when_full": "replace"},
    {"algorithm": "tighter-budget", "gamma": 0.3, "budget": 12, "window": 50},
    {"algorithm": "tighter-budget", "gamma": 0.3, "budget": 12, "window": "all"},
    {"algorithm": "norma", "gamma": 0.3, "budget": 12, "lambda_": 0.01},
    *(
        {"algorithm": name, "gamma": 0.3, "budget": 12}
        for name in ["pa1", "stoptron", "rbp", "forgetron", "budget-perceptron", "silk"]
    ),
]
# A sweep of arrays learns the rows as they are, in their order.
AS_A_SWEEP = {"intercept": False, "shuffle": False}


def known_departures(estimator):
    repeated = "online, a weight of 2 is not a row met twice"
    known = {f"check_sample_weight_equivalence_on_{form}_data": repeated for form in ["dense", "sparse"]}
    if getattr(estimator, "epochs", None) == 1:
        known["check_class_weight_classifiers"] = "one pass over 50 rows does not make one class win everywhere"
    return known


@parametrize_with_checks(
    [
        OnlineClassifier(),
        OnlineClassifier("projectron++"),
        OnlineClassifier("forgetron", budget=50),
        OnlineClassifier("adagrad", surrogate="logistic", rate=1, intercept=True, epochs=5),
        OnlineRegressor(c=0.1),
        SweepSearch(OnlineClassifier(), {"c": [0.1, 1]}, cv=2),
        SweepSearch(OnlineRegressor(), {"c": [0.1, 1]}, cv=2),
    ],
    expected_failed_checks=known_departures,
)
def test_scikit_learns_own_checks(estimator, check):
    try:
        check(estimator)
    except (ValueError, AssertionError) as error:
        # Some learners refuse weights, and there is no tag to say so.
        if "weight" not in check.func.__name__ or "takes no weights" not in f"{error} {error.__cause__}":
            raise


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_pieces_and_pickles_give_the_bits_of_one_fit_and_of_a_sweep(plane, learner, average):
    X, y = plane
    whole, pieces = (OnlineClassifier(**learner, average=average, **AS_A_SWEEP) for _ in range(2))
    whole.fit(X, y)
    for part in np.split(np.arange(400), [1, 2, 37, 38, 200]):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(X[part], y[part], classes=["no", "yes"])))
    swept = streamsweep.sweep(X, y, **learner, average=average, quiet=True)
    assert pieces.state_hash_ == whole.state_hash_ == swept.streams["state_hash"][0]
    assert pieces.counts_["mistakes"] == swept.streams["mistakes"][0]
    assert np.array_equal(pieces.decision_function(X), whole.decision_function(X))
    assert np.array_equal(whole.predict(X), swept.best_model.predict(X))


def test_a_regressor_has_the_weights_worked_out_on_paper():
    # The loss is 5 - 1 and q = 1 + 1, so the step is 2.
    model = OnlineRegressor("pa", epsilon=1, intercept=True).fit([[1.0, 0.0]], [5.0])
    assert (model.coef_.tolist(), model.intercept_.tolist(), model.predict([[2, 9]]).tolist()) == ([2, 0], [2], [6])


def test_a_failed_piece_leaves_the_learner_as_it_was(plane):
    X, y = plane
    model = OnlineClassifier(kernel="rbf", max_support=20).partial_fit(X[:10], y[:10], classes=["no", "yes"])
    before = model.state_hash_
    with pytest.raises(ValueError, match="max_support"):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="maybe is not among the classes"):
        model.partial_fit(X[:1], ["maybe"])
    assert model.state_hash_ == before


def test_an_estimator_says_when_it_cannot_do_as_asked(plane):
    X, y = plane
    with pytest.warns(SweepWarning, match="count as 0"):
        OnlineClassifier().fit(X * 1e-20, y)
    with pytest.raises(ValueError, match="put a scaler before it"):
        OnlineClassifier().fit(X * 1e20, y)
    model = OnlineClassifier(c=1).fit(X, y).set_params(c=2)
    with pytest.warns(SweepWarning, match="`c` that it started with") as caught:
        model.partial_fit(X, y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("pick", range(6))
def test_a_search_refits_whichever_kernel_is_picked(plane, pick):
    grid = {"degree": [2], "gamma": [0.1, 1], "kernel": ["linear", "rbf", "polynomial"]}
    search = SweepSearch(OnlineClassifier(), grid, cv=2, refit=lambda _: pick).fit(*plane)
    kernel, gamma = grid["kernel"][pick % 3], grid["gamma"][pick // 3]
    own = {"linear": {}, "rbf": {"gamma": gamma}, "polynomial": {"gamma": gamma, "degree": 2}}[kernel]
    assert search.best_estimator_.state_hash_ == OnlineClassifier(kernel=kernel, **own).fit(*plane).state_hash_


def test_a_search_advises_a_list_of_grids_and_pickles_without_its_client(plane):
    search = SweepSearch(OnlineClassifier(), {"algorithm": ["pa", "pa1"], "c": [1]}, cv=2)
    with pytest.raises(ValueError, match="give a list of grids"):
        search.fit(*plane)
    assert pickle.loads(pickle.dumps(search.set_params(client=threading.Lock()))).client is None
    assert search.client is not None


def test_estimators_work_in_a_pipeline(digits):
    X, y = digits[0].toarray(), digits[1]
    for last in [OnlineClassifier(c=0.01, epochs=3, shuffle=True), SweepSearch(OnlineClassifier(), {"c": [1e-3, 1]})]:
        assert make_pipeline(StandardScaler(), last).fit(X[:1200], y[:1200]).score(X[1200:], y[1200:]) > 0.8


@pytest.mark.parametrize("cv", [3, ShuffleSplit(2, random_state=0)])
def test_a_search_scores_as_grid_search_does(plane, cv):
    X, y = plane
    grids = [
        {"algorithm": ["pa1", "pa2"], "c": np.array([0.01, 0.1, 1]), "intercept": [False, True], "kappa": [0, 0.05]},
        {"algorithm": ["projectron"], "budget": [None, 5], "eta": [0.1, 0.6], "epochs": [2], "shuffle": [True]},
    ]
    ours, theirs = (search(OnlineClassifier(), grids, cv=cv).fit(X, y) for search in (SweepSearch, GridSearchCV))
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    assert ours.cv_results_["mean_test_score"] == pytest.approx(theirs.cv_results_["mean_test_score"], abs=1e-12)
    assert np.array_equal(ours.predict(X), theirs.predict(X))

    grid, targets = {"c": [0.01, 1], "epsilon": [0.1, 0.5]}, X[:, 0] - X[:, 3]
    ours = SweepSearch(OnlineRegressor(), grid, cv=cv).fit(X, targets)
    theirs = GridSearchCV(OnlineRegressor(), grid, cv=cv, scoring="neg_mean_absolute_error").fit(X, targets)
    assert ours.cv_results_["mean_test_score"] == pytest.approx(theirs.cv_results_["mean_test_score"], rel=1e-5)


def test_a_stored_learner_opens_and_goes_on(plane):
    X, y = plane
    stored = streamsweep._native.Online((Path(__file__).parents[2] / "tests/fixtures/v1/online.bin").read_bytes())
    model = OnlineClassifier("projectron++", budget=12, when_full="replace", average=True, **AS_A_SWEEP).fit(
        X[:200], y[:200]
    )
    fresh = pickle.loads(pickle.dumps(model)).partial_fit(X[200:], y[200:])
    model._learner = stored
    assert np.array_equal(model.partial_fit(X[200:], y[200:]).decision_function(X), fresh.decision_function(X))


def test_the_estimators_take_every_parameter_of_the_catalogue():
    taken = {name.removesuffix("_") for name in OnlineClassifier().get_params()}
    assert set(streamsweep._native.parameters()) - taken == set()


def test_an_averaged_linear_learner_keeps_no_rows(plane):
    X, y = plane
    sizes = [len(pickle.dumps(OnlineClassifier(average=True, epochs=epochs).fit(X, y))) for epochs in (1, 20)]
    assert sizes[1] < sizes[0] + 20


@pytest.mark.parametrize("average", [False, True])
def test_a_dictionary_learns_in_pieces_and_through_pickles_as_in_one_sweep(average):
    X, y = make_classification(300, 6, n_informative=4, n_classes=3, random_state=1)
    setting = {"gamma": 0.2, "eta": 0.5, "budget": 90, "join": "novel", "average": average}
    pieces = OnlineClassifier("pa1", **setting, **AS_A_SWEEP)
    for part in np.array_split(np.arange(len(y)), 7):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(X[part], y[part], classes=[0, 1, 2])))
    swept = streamsweep.sweep(X, y, "pa1", c=[1, 0.001], save_models="all", quiet=True, **setting)
    assert (pieces.state_hash_, pieces.counts_["support"]) == (swept.streams.state_hash[0], 90)
    np.testing.assert_allclose(pieces.decision_function(X), swept.models[0].decision_function(X), atol=1e-4)


def test_gamma_auto_is_settled_by_fit():
    X, y = make_classification(100, 5, random_state=2)
    gamma = streamsweep.sweep(X, y, "projectron", gamma="auto", quiet=True).streams.gamma[0]
    assert gamma == pytest.approx(1 / np.median(pdist(X, "sqeuclidean")), rel=1e-6)
    with pytest.raises(ValueError, match="fit first"):
        OnlineClassifier("projectron", gamma="auto").partial_fit(X, y, classes=[0, 1])
    fitted = (
        pickle.loads(pickle.dumps(OnlineClassifier("projectron", gamma=own).fit(X, y))) for own in ["auto", gamma]
    )
    assert len({estimator.partial_fit(3 * X, y).state_hash_ for estimator in fitted}) == 1


def test_a_search_over_joins_and_automatic_gammas_keeps_the_order_of_its_grid():
    X, y = make_classification(120, 5, random_state=3)
    grid = {"c": [0.1, 1], "gamma": ["auto", "auto*9"], "join": ["update", "novel"], "kernel": ["rbf", "laplacian"]}
    estimator = OnlineClassifier(eta=0.6)
    ours, theirs = (search(estimator, grid, cv=2).fit(X, y).cv_results_ for search in (SweepSearch, GridSearchCV))
    np.testing.assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])


def test_an_estimator_takes_the_threads_that_joblib_allows():
    from joblib import Parallel, delayed, parallel_config

    from streamsweep._convert import threads_for

    with parallel_config("loky", inner_max_num_threads=3):
        assert Parallel(2)(delayed(threads_for)(np.empty((rows, 0))) for rows in (5, 10**6)) == [1, 3]


@pytest.mark.parametrize("learner", [{"algorithm": "pa1"}, {"algorithm": "adagrad"}, {"algorithm": "scw"}], ids=str)
def test_one_wide_row_at_a_time_gives_the_bits_of_one_fit(learner):
    X, y = sparse.random_array((60, 900), density=0.02, format="csr", rng=0), np.arange(60) % 3
    weights = np.arange(60) % 4
    whole, rows = (OnlineClassifier(**learner, average=True, shuffle=False) for _ in range(2))
    for at in range(60):
        rows.partial_fit(X[[at]], [y[at]], classes=[0, 1, 2], sample_weight=[weights[at]])
    assert rows.state_hash_ == whole.fit(X, y, sample_weight=weights).state_hash_
    assert np.array_equal(rows.decision_function(X[[7]]), whole.model_.decision_function(X)[[7]])
    for bad, label, fault in [(X[[0]] * np.nan, 0, "NaN"), (X[[0]][:, :5], 0, "features"), (X[[0]], 5, "not among")]:
        with pytest.raises(ValueError, match=fault):
            rows.partial_fit(bad, [label])


def test_balanced_weights_are_settled_by_fit_and_a_bad_weight_names_its_row(plane):
    X, y = plane
    weights = compute_sample_weight("balanced", y)
    fitted = pickle.loads(pickle.dumps(OnlineClassifier("ogd", class_weight="balanced", **AS_A_SWEEP).fit(X, y)))
    assert fitted.state_hash_ == streamsweep.sweep(X, y, "ogd", sample_weight=weights, quiet=True).streams.state_hash[0]
    by_row = (
        OnlineClassifier("ogd", **AS_A_SWEEP).fit(X, y, weights).partial_fit(X[:9], y[:9], sample_weight=weights[:9])
    )
    assert fitted.partial_fit(X[:9], y[:9]).state_hash_ == by_row.state_hash_
    with pytest.raises(ValueError, match="fit first"):
        OnlineClassifier(class_weight="balanced").partial_fit(X, y, classes=["no", "yes"])
    with pytest.raises(ValueError, match="row 3: the weight NaN is negative or not finite"):
        OnlineClassifier().fit(X, y, sample_weight=np.where(np.arange(400) == 3, np.nan, 1))


def test_a_logistic_learner_has_probabilities_and_no_other_does(plane):
    X, y = plane
    model = OnlineClassifier("adagrad", surrogate="logistic").fit(X, y)
    positive = 1 / (1 + np.exp(-model.decision_function(X)))
    for found in [model.predict_proba(X), model.model_.predict_proba(X)]:
        np.testing.assert_allclose(found, np.column_stack([1 - positive, positive]))
    assert not hasattr(OnlineClassifier("adagrad"), "predict_proba")
    assert not hasattr(model.fit(X, np.arange(400) % 3), "predict_proba")


def test_a_formulas_own_parameter_may_not_have_an_options_name(plane):
    with pytest.raises(ValueError, match="class_weight"):
        OnlineClassifier("custom", step="class_weight", step_parameters={"class_weight": 0.5}).fit(*plane)
    own = dict.fromkeys(["first", "second", "third", "v1_weight", "r"], 0.5)
    step = f"min(upper,{'*'.join(own)})"
    swept = streamsweep.sweep(*plane, "custom", step=step, **own, quiet=True)
    fitted = OnlineClassifier("custom", step=step, step_parameters=own, **AS_A_SWEEP).fit(*plane)
    assert swept.streams.state_hash[0] == fitted.state_hash_
    assert fitted.state_hash_ == OnlineClassifier(c=1 / 32, **AS_A_SWEEP).fit(*plane).state_hash_

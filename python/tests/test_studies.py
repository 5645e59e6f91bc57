import pickle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from distributed import Client
from scipy import stats
from sklearn.datasets import make_classification

import streamsweep
from streamsweep import OnlineClassifier

pytestmark = pytest.mark.filterwarnings("ignore::streamsweep.SweepWarning")

STUDY = """
permutations = 4
[[learner]]
algorithm = "pa1"
c = [0.01, 0.1, 1]
[[learner]]
algorithm = "perceptron"
[[learner]]
algorithm = "arow"
r = [0.1, 10]
[[learner]]
algorithm = "pa"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def data_sets(count, rows):
    return {f"set {seed}": make_classification(rows, 5, random_state=seed) for seed in range(count)}


@pytest.mark.parametrize(("count", "rows"), [(7, 300), (9, 8), (15, 8)])
def test_a_studys_tests_equal_scipys(path, count, rows):
    found = streamsweep.study(path, data=data_sets(count, rows))
    errors = found.table.pivot(index="data", columns="learner", values="error_rate_mean").round(12)
    ranks = found.ranks.set_index("learner")
    assert ranks.mean_rank.to_dict() == pytest.approx(errors.rank(axis=1).mean().to_dict())
    assert ranks.wins.to_dict() == errors.eq(errors.min(axis=1), axis=0).sum().to_dict()
    assert ranks.friedman_p.iloc[0] == pytest.approx(stats.friedmanchisquare(*errors.to_numpy().T).pvalue, rel=1e-9)
    best, *others = ranks.index
    p = pd.Series({name: stats.wilcoxon(errors[name] - errors[best]).pvalue for name in others}).sort_values()
    assert ranks.p_adjusted.dropna().to_dict() == pytest.approx((p * [3, 2, 1]).cummax().clip(upper=1).to_dict())
    pairs = found.pairs.sort_values("p_value")
    p = pd.Series(
        [stats.wilcoxon(errors[a] - errors[b]).pvalue for a, b in zip(pairs.learner, pairs.other, strict=True)]
    )
    assert list(pairs.p_value) == pytest.approx(list(p))
    assert list(pairs.p_adjusted) == pytest.approx(list((p * [6, 5, 4, 3, 2, 1]).cummax().clip(upper=1)))
    assert len(found.timing) == 4 * count and (found.timing.seconds > 0).all() and found.bounds is None


def test_a_study_on_dask_equals_a_local_one(path, tmp_path):
    data = {name: (X[:150], y[:150], X[150:], y[150:]) for name, (X, y) in data_sets(2, 200).items()}
    local = streamsweep.study(path, data=data, rank_by="test_auc")
    with Client(n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None) as client:
        remote = streamsweep.study(path, data=data, rank_by="test_auc", client=client, out=tmp_path / "out")
        assert client.cluster.scheduler.n_tasks > 20
    pd.testing.assert_frame_equal(local.table, remote.table)
    assert (tmp_path / "out/study.md").read_text() == local.markdown and local.ranks.friedman_p.isna().all()
    assert all(go.Figure(figure).data for figure in local.figures.values()) and len(local.figures) == 6


def test_a_loaded_result_is_the_one_that_was_run(root, tmp_path):
    (tmp_path / "e.toml").write_text(
        f"""permutations = 2\nbounds = true\nsave_models = 2\nscale = "standard"
        path = '{root / "experiments/data/vehicle.csv"}'
        [[learner]]\nalgorithm = "general"\ngamma1 = [0.5, 1]\nkappa = [0.1, 1]\neta = [0.5, 1]\nbudget = 40"""
    )
    run, loaded = streamsweep.run(tmp_path / "e.toml", out=tmp_path / "out"), streamsweep.load(tmp_path / "out")
    for table in ["streams", "summary", "curves", "comparisons", "bounds", "importance"]:
        pd.testing.assert_frame_equal(getattr(run, table), getattr(loaded, table))
    assert loaded.best_params == run.best_params and list(run.best_params) == ["gamma1", "kappa", "eta", "budget"]
    assert (loaded.report, loaded.warnings, set(loaded.models)) == (run.report, run.warnings, set(run.models))
    kinds = {trace.type for figure in loaded.figures.values() for trace in go.Figure(figure).data}
    assert kinds == {"heatmap", "scatter", "bar"}
    frame = pd.read_csv(root / "experiments/data/vehicle.csv")
    assert np.array_equal(loaded.best_estimator.predict(frame), run.best_model.predict(frame))
    assert loaded.best_estimator.partial_fit(frame, frame.iloc[:, -1]).counts_["rounds"] == 2 * len(frame)
    assert len(streamsweep.load(root / "tests/fixtures/v1/results").streams) == 4


@pytest.mark.parametrize(
    "learner", [{"algorithm": "adagrad", "rate": [0.1, 1]}, {"algorithm": "pa1", "eta": [0.3, 0.6], "gamma": 0.2}]
)
def test_the_best_estimator_goes_on_from_the_winners_last_round(plane, learner):
    X, y = plane
    # The third column first occurs after the sweep.
    later = X[300:] + np.array([0, 0, 1, 0, 0])
    options = {"class_weight": {"yes": 2}, "average": True, "intercept": True}
    result = streamsweep.sweep(X[:300], y[:300], **learner, **options, permutations=2, epochs=2, seed=7)
    fitted = OnlineClassifier(
        learner["algorithm"], **result.best_params, **options, shuffle=True, epochs=2, random_state=7
    )
    best = pickle.loads(pickle.dumps(result.best_estimator))
    assert best.get_params() == fitted.get_params() and best.state_hash_ in set(result.streams.state_hash)
    fitted.fit(X[:300], y[:300]).partial_fit(later, y[300:])
    assert np.array_equal(best.partial_fit(later, y[300:]).decision_function(X), fitted.decision_function(X))


def test_a_folders_best_estimator_needs_no_data(plane, tmp_path):
    X, y = plane
    result = streamsweep.sweep(X, y, "pa1", c=[0.1, 1], kernel="gaussian", out=tmp_path / "out")
    loaded = streamsweep.load(tmp_path / "out").best_estimator
    assert loaded.partial_fit(X, y).state_hash_ == result.best_estimator.partial_fit(X, y).state_hash_
    assert loaded.counts_["rounds"] == 2 * len(X)
    earlier = streamsweep.load(tmp_path / "out")
    streamsweep.sweep(X, y, "pa2", out=tmp_path / "out", force=True)
    with pytest.raises(ValueError, match="has changed since it was loaded"):
        _ = earlier.best_estimator


def test_the_best_estimator_keeps_the_sweeps_scaling(plane):
    X, y = plane[0] * [1, 1000, 1, 1, 0.01] + 5, np.where(plane[1] == "yes", "10", "9")
    result = streamsweep.sweep(X, y, "pa1", c=[0.01, 1], scale="standard", intercept=True)
    best = result.best_estimator
    assert np.array_equal(best.predict(X), result.best_model.predict(X))
    np.testing.assert_allclose((X @ best.coef_.T + best.intercept_).ravel(), best.decision_function(X), atol=1e-4)
    twice = streamsweep.sweep(X, y, "pa1", **result.best_params, scale="standard", intercept=True, epochs=2)
    assert best.partial_fit(X, y).state_hash_ == twice.streams.state_hash[0]
    assert pickle.loads(pickle.dumps(result)).best_estimator.state_hash_ == best.state_hash_
    with pytest.warns(streamsweep.SweepWarning, match="without the sweep's scaling"):
        best.fit(X, y)

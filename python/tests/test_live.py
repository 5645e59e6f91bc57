"""Live sweeps from Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
from river import datasets, evaluate, metrics
from scipy import sparse

import streamsweep
from streamsweep import LiveSweep

GRID = {"rate": [0.03, 0.3, 3], "bits": 12, "scale": "running", "cross": ["site:device"], "intercept": True}


@pytest.fixture
def clicks():
    random = np.random.default_rng(0)
    site, device, price = random.integers(12, size=900), random.integers(3, size=900), random.normal(50, 5, 900)
    click = np.where((site + device) % 2 + (price - 50) / 15 > 0.5, "yes", "no")
    price[7::50] = np.nan
    return pd.DataFrame({"site": [f"s{own}" for own in site], "device": device.astype(str), "price": price}).assign(
        device=lambda own: "d" + own.device, click=click
    )


def test_batches_and_pickles_give_the_figures_of_a_sweep(clicks):
    live = LiveSweep("ftrl", classes=["no", "yes"], **GRID)
    for part in np.split(np.arange(900), [100, 101, 333]):
        live = pickle.loads(pickle.dumps(live.partial_fit(clicks.iloc[part], "click")))
    swept = streamsweep.sweep(clicks, "click", "ftrl", positive="yes", quiet=True, **GRID)
    assert live.summary.log_loss_mean.tolist() == swept.summary.log_loss_mean.tolist()
    assert live.best_params == swept.best_params
    assert live.leader.rounds.iloc[-1] == 900
    rows = clicks.drop(columns="click")
    assert (live.predict(rows) == clicks.click).mean() > 0.85
    np.testing.assert_allclose(live.predict_proba(rows), swept.best_model.predict_proba(rows), atol=0.02)


def test_it_goes_on_from_the_folder_of_the_command_line(clicks, command_line, tmp_path):
    clicks[:500].to_csv(tmp_path / "first.csv", index=False)
    command_line("live", tmp_path / "first.csv", "--out", tmp_path / "out")
    live = LiveSweep.load(tmp_path / "out").partial_fit(clicks[500:], "click")
    live.save(tmp_path / "out")
    whole = LiveSweep().partial_fit(clicks[:500], "click").partial_fit(clicks[500:], "click")
    assert LiveSweep.load(tmp_path / "out").leader.equals(whole.leader)
    with pytest.raises(ValueError, match="other learners"):
        LiveSweep("pa1", missing="zero").partial_fit(clicks, "click").save(tmp_path / "out")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_arrays_and_sparse_rows_are_scaled_as_in_a_sweep(plane, form):
    X, y, grid = form(plane[0]), plane[1], {"c": [0.01, 1], "scale": "running"}
    live, swept = LiveSweep("pa1", bits=4, **grid).partial_fit(X, y), streamsweep.sweep(X, y, "pa1", quiet=True, **grid)
    assert live.summary.loss_mean.tolist() == swept.summary.loss_mean.tolist()
    assert set(live.predict(X)) == {"no", "yes"}


def test_river_scores_it_as_its_own_record_does():
    live = LiveSweep("adagrad", surrogate="logistic", rate="log:0.1:3:8", intercept=True, bits=10)
    found = evaluate.progressive_val_score(datasets.Phishing(), live, metrics.Accuracy())
    assert found.get() == pytest.approx(1 - live.leader.error_rate.iloc[-1], abs=0.005) and found.get() > 0.85
    assert evaluate.progressive_val_score(datasets.Phishing(), live, metrics.LogLoss()).get() < 0.3
    regression = LiveSweep(task="regression", bits=8)
    assert evaluate.progressive_val_score(datasets.TrumpApproval(), regression, metrics.MAE()).get() < 2


def test_the_first_rows_draw_the_warnings_of_the_command_line(clicks):
    rows = clicks.assign(request=[f"r{7 * at}x" for at in range(len(clicks))])
    with pytest.warns(streamsweep.SweepWarning, match="`request` holds no value twice.*`ignore` leaves") as said:
        LiveSweep("ftrl", **GRID).partial_fit(rows, "click").partial_fit(rows, "click")
    assert [warning.filename for warning in said] == [__file__]


def test_bad_use_says_what_to_do(clicks):
    with pytest.raises(ValueError, match="partial_fit"):
        LiveSweep().predict(clicks)
    with pytest.raises(ValueError, match="classes="):
        LiveSweep().learn_one({"a": 1}, "cat")
    live = LiveSweep(bits=8).partial_fit(clicks, "click")
    with pytest.raises(ValueError, match="`maybe` is new"):
        live.partial_fit(clicks.assign(click="maybe"), "click")
    with pytest.raises(ValueError, match="same kind"):
        live.learn_one({"a": 1}, "yes")

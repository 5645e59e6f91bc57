"""The package's interface from end to end, with the figures that every release has given."""

import pickle

import numpy as np
import pytest

import streamsweep
from streamsweep import Model, OnlineClassifier, OnlineRegressor, Result, SweepSearch, SweepWarning

X = (np.arange(60)[:, None] * 7 + np.arange(3) * 13) % 11 - 5.0
y = np.array(["cat", "dog"])[np.arange(60) % 11 % 2]


def test_a_sweep_gives_tables_and_a_model(tmp_path):
    options = {"permutations": 3, "seed": 7, "epochs": 2, "scale": "maxabs", "intercept": True, "bounds": True}
    with pytest.warns(SweepWarning):
        result = streamsweep.sweep(X, y, "pa1", c=[0.01, 1], test=(X, y), save_models=2, out=tmp_path, **options)
    assert isinstance(result, Result)
    assert " ".join(result.streams["state_hash"].str[:4]) == "c484 9d46 f824 11d9 e10c 8210"
    tables = (result.summary, result.curves, result.comparisons, result.bounds, result.models)
    assert list(map(len, tables)) == [2, 128, 2, 30, 2]
    result.best_model.save(tmp_path / "saved.json")
    assert np.array_equal(Model.load(tmp_path / "saved.json").predict(X), result.best_model.predict(X))
    result.save_report(tmp_path / "page.html")


def test_an_experiment_file_runs(root):
    result = streamsweep.run(root / "tests/fixtures/v1/experiment.toml", backend="cpu", quiet=True)
    assert result.streams["algorithm"].tolist() == ["pa1", "pa1", "projectron++", "projectron++"]


def test_estimators_learn_in_pieces_and_are_searched():
    first = OnlineClassifier("rbp", budget=5, intercept=False, shuffle=False).partial_fit(X, y, classes=["cat", "dog"])
    second = pickle.loads(pickle.dumps(first)).partial_fit(X, y)
    assert (second.state_hash_, second.counts_["rounds"]) == ("6d2223be9f79e93a", 120)
    assert OnlineRegressor("pa2", c=0.1, intercept=True).fit(X, X[:, 0]).coef_.argmax() == 0
    grid = {"kernel": ["linear", "rbf"], "gamma": [0.5]}
    assert SweepSearch(OnlineClassifier("projectron"), grid, cv=3).fit(X, y).best_params_["kernel"] == "rbf"


def test_bad_input_is_a_plain_value_error():
    with pytest.raises(ValueError, match="did you mean `kappa`") as caught:
        streamsweep.sweep(X, y, "pa", kapa=1)
    assert caught.type is ValueError

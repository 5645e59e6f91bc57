import _thread
import os
import pickle
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest

import streamsweep


def test_the_tables_are_those_of_the_command_line(root, command_line, digits, tmp_path):
    data = root / "experiments/data/digits.svm.gz"
    options = ["--permutations", "2", "--scale", "maxabs", "--bounds", "--out", tmp_path]
    command_line("sweep", data, "pa1", "c=0.01,0.1,1", "kernel=rbf", "budget=none,50", *options)
    parameters = {"c": [0.01, 0.1, 1], "kernel": "rbf", "budget": [None, 50]}
    result = streamsweep.sweep(*digits, "pa1", **parameters, permutations=2, scale="maxabs", bounds=True, quiet=True)
    for name in ["streams", "summary", "curves", "comparisons", "bounds"]:
        stored = pd.read_csv(tmp_path / f"{name}.csv", dtype={"state_hash": str})
        found = getattr(result, name)
        assert list(found.columns) == list(stored.columns)
        ignored = ["budget"] if "budget" in found else []
        pd.testing.assert_frame_equal(
            found.drop(columns=ignored), stored.drop(columns=ignored), check_dtype=False, rtol=1e-14
        )
    assert result.streams["mistakes"].dtype == np.int64


def test_dense_sparse_and_frames_give_the_same_hash(digits):
    X, y = digits
    forms = [X, X.tocsc(), X.tocoo(), X.toarray(), np.asfortranarray(X.toarray(), "f4"), pd.DataFrame(X.toarray())]
    for algorithm in ["pa1", "projectron"]:
        results = [streamsweep.sweep(form, pd.Series(y), algorithm, rows=300, quiet=True) for form in forms]
        assert len({result.streams["state_hash"][0] for result in results}) == 1


def test_the_best_model_predicts_the_test_error_here_and_on_the_command_line(root, command_line, digits, tmp_path):
    frame, y = pd.DataFrame(digits[0].toarray()).add_prefix("pixel"), digits[1]
    test = (frame.iloc[1200:, ::-1], y[1200:])
    result = streamsweep.sweep(frame[:1200], y[:1200], "pa1", c="log:1e-5:1:6", test=test, average=True, quiet=True)
    predictions = pickle.loads(pickle.dumps(result.best_model)).predict(test[0])
    assert (predictions != test[1]).mean() == result.summary["test_error_mean"][0] < 0.15
    result.best_model.save(tmp_path / "model.json")
    printed = command_line("predict", tmp_path / "model.json", root / "experiments/data/digits.svm.gz").stdout
    assert printed.split()[1200:] == [str(label) for label in predictions]


def test_multilabel_and_candidate_data(plane):
    X = plane[0]
    relevant = X[:, :2] > 0
    sets = [list(np.flatnonzero(row)) for row in relevant]
    from_matrix, from_sets = (streamsweep.sweep(X, y, "pa", quiet=True) for y in (relevant, sets))
    assert from_matrix.streams.equals(from_sets.streams)
    assert from_sets.best_model.predict([[3, -3, 0, 0, 0]])[0] == [0]
    best = X[:, 0].reshape(-1, 4).argmax(axis=1)
    groups = np.arange(400) // 4
    result = streamsweep.sweep(X, np.eye(4)[best].ravel(), "pa1", c=0.1, candidates=groups, quiet=True)
    assert (result.best_model.predict(X, groups) == best + 1).mean() > 0.7


def test_an_experiment_file_runs_and_its_report_shows_in_a_notebook(root, tmp_path):
    with pytest.warns(streamsweep.SweepWarning, match="within noise"):
        result = streamsweep.run(root / "experiments/custom.toml", permutations=2, out=tmp_path)
    assert len(result.streams) == 100 and (tmp_path / "model.json").exists()
    assert result._repr_html_().startswith('<iframe srcdoc="&lt;!doctype html&gt;')


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"c": -1}, "c is -1, but must be above 0"),
        ({"kapa": 1}, "did you mean `kappa`"),
        ({"scale": "standart"}, "`scale`.*did you mean `standard`"),
        ({"X": [[np.nan], [1]]}, "row 0, column 0"),
        ({"X": pd.DataFrame({"town": ["a", None]})}, "row 1, column `town`: the value is missing"),
        ({"y": [0, 1, 1]}, "2 rows but 3 labels"),
        ({"y": ["a", None]}, "row 1: the label is missing"),
        ({"test": ([[1, 2]], [0])}, "`test`: X has 2 columns"),
        ({"test": ([[1e30]], [0])}, "`test`: row 0"),
        ({"groups": [0, 1]}, "needs `folds`"),
        ({"y": None}, "y is None"),
        ({"permutation": 3}, "the option `permutations`"),
        ({"cv": 3}, "the option `folds`"),
        ({"scale": ["none", "unit"]}, "An option takes one value"),
        ({"candidates": True}, "a value for each row"),
        ({"costs": {0: 1}}, "is a dict"),
        ({"client": "scheduler"}, "give a distributed.Client"),
    ],
)
def test_bad_input_is_a_value_error_that_says_why(change, message):
    with pytest.raises(ValueError, match=message):
        streamsweep.sweep(**{"X": [[0], [1]], "y": [0, 1], "algorithm": "pa1"} | change)


def test_an_experiment_file_takes_no_rows_without_labels(root, plane):
    with pytest.raises(ValueError, match=r"as \(X, y\)"):
        streamsweep.run(root / "experiments/custom.toml", data=plane[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard": "1/2"}, "pass out="),
        ({"candidates": ["a", "a", "b", "a"]}, "row 3: its example came earlier"),
    ],
)
def test_input_that_would_mislead_draws_a_warning(change, message):
    result = streamsweep.sweep([[1], [2], [3], [4]], [0, 1, 1, 0], "pa1", quiet=True, **change)
    assert message in result.warnings[0]
    assert "the task is" in result.notes[1]


@pytest.fixture
def ctrl_c():
    """A process that a script starts in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_another_thread_runs_meanwhile_progress_shows_and_ctrl_c_stops_it(digits, capsys, ctrl_c):
    def interrupt():
        time.sleep(2)
        _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        streamsweep.sweep(*digits, "pa1", c="log:1e-3:1:1000", epochs=1_000_000)
    assert "%|" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_ctrl_c_stops_a_read_that_would_never_end(tmp_path, ctrl_c):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "e.toml").write_text("[data]\npath = 'pipe'\n[[learner]]\nalgorithm = 'pa'\n")
    stopped = threading.Event()

    def interrupt():
        with open(tmp_path / "pipe", "w"):
            _thread.interrupt_main()
            stopped.wait()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        streamsweep.run(tmp_path / "e.toml")
    stopped.set()


def test_with_no_algorithm_the_winner_of_the_final_grids_goes_on_learning(plane):
    frame = pd.DataFrame(plane[0], columns=list("abcde")).assign(churn=plane[1])
    frame.loc[::9, "b"] = np.nan
    result = streamsweep.sweep(frame, "churn", quiet=True)
    assert set(result.summary.algorithm) == {"ftrl", "pa1", "arow", "scw"}
    assert result.best_params["algorithm"] == result.summary.algorithm[0]
    assert (result.best_model.predict(frame.drop(columns="churn")) == frame.churn).mean() > 0.8
    refined = streamsweep.sweep(*plane, "pa1", c=[100, 1000], search="refine", quiet=True)
    assert refined.best_estimator.c == refined.best_params["c"] > 1000
    with pytest.raises(ValueError, match="needs an algorithm"):
        streamsweep.sweep(*plane, c=1)

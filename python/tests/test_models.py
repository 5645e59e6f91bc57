import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics.pairwise import laplacian_kernel

import streamsweep
from streamsweep import Model, OnlineClassifier, SweepWarning

CORNERS = np.tile(np.eye(3), (4, 1))


@pytest.mark.parametrize(
    "labels",
    [
        ["01", "02", "10"],
        ["1_0", "2_0", "a"],
        [b"a", b"b", b"c"],
        [True, False, True],
        [2**60 + 1, 2**61 + 1, 5],
        [7, 3, 5],
    ],
    ids=str,
)
def test_a_model_predicts_the_labels_that_it_was_given(labels):
    y = np.array(labels * 4)
    result = streamsweep.sweep(CORNERS, y, "pa", test=(CORNERS[:2], y[:2]), quiet=True)
    found = result.best_model.predict(CORNERS)
    assert (found.tolist(), found.dtype, result.streams["test_error"][0]) == (y.tolist(), y.dtype, 0)


@pytest.mark.parametrize("labels", [["+1", "1", "-1"], ["1.1", "1.10", "0"], [2**60, 2**60 + 1, 0]], ids=str)
def test_distinct_labels_stay_distinct(labels):
    result = streamsweep.sweep(CORNERS, labels * 4, "pa", quiet=True)
    assert result.best_model.predict(CORNERS).tolist() == labels * 4


@pytest.mark.parametrize("labels", [["van", "bus", "car"], [7, 3, 5]], ids=str)
def test_a_saved_model_keeps_its_labels_and_column_names(command_line, labels, tmp_path):
    frame, y = pd.DataFrame(CORNERS, columns=["a", "b", "c"]), labels * 4
    (tmp_path / "rows").write_text("1:1\n2:1\n3:1\n")
    for model in [OnlineClassifier().fit(frame, y).model_, streamsweep.sweep(frame, y, "pa", quiet=True).best_model]:
        model.save(tmp_path / "model.json")
        loaded = Model.load(tmp_path / "model.json")
        assert model.predict(frame.iloc[:, ::-1]).tolist() == loaded.predict(frame.iloc[:, ::-1]).tolist() == y
        printed = command_line("predict", tmp_path / "model.json", tmp_path / "rows")
        assert (printed.stdout.split(), printed.stderr) == (list(map(str, labels)), "")
        with pytest.raises(ValueError, match="X has 2 columns"):
            loaded.predict(CORNERS[:, :2])


def test_a_model_of_a_csv_file_reads_that_files_frame(command_line, tmp_path):
    (tmp_path / "data.csv").write_text("size,colour,y\n1,red,a\n2,blue,b\n,red,a\n3,green,b\n")
    (tmp_path / "e.toml").write_text("path = 'data.csv'\nmissing = 'mean'\n[[learner]]\nalgorithm = 'pa'")
    model = streamsweep.run(tmp_path / "e.toml", out=tmp_path / "out", quiet=True).best_model
    printed = command_line("predict", tmp_path / "out/model.json", tmp_path / "data.csv", "--scores").stdout
    scores = model.decision_function(pd.read_csv(tmp_path / "data.csv").iloc[:, ::-1])
    assert np.array_equal(scores, np.array(printed.split()[1::2], np.float32))


def test_a_frame_that_cannot_be_matched_to_a_csv_file_is_not_misread(command_line, tmp_path):
    def model_of(text):
        (tmp_path / "data.csv").write_text(text)
        command_line("sweep", tmp_path / "data.csv", "pa", "--header", "true", "--out", tmp_path / "out", "--force")
        return Model.load(tmp_path / "out/model.json"), pd.read_csv(tmp_path / "data.csv").iloc[:, :-1]

    model, frame = model_of("a,a,y\n1,0,yes\n0,1,no\n")
    assert model.predict(frame).tolist() == ["yes", "no"]
    model, frame = model_of("a,b,y\n1,0,yes\n0,1,no\n")
    with pytest.raises(ValueError, match="'a' is missing"):
        model.predict(frame.rename(columns={"a": "A"}))
    model, frame = model_of("f,y\ntrue,yes\nfalse,no\n")
    assert frame.f.dtype == bool and model.predict(frame).tolist() == ["yes", "no"]
    model, frame = model_of("f,y\nNone,yes\nsome,no\n")
    with pytest.raises(ValueError, match="missing"), pytest.warns(SweepWarning, match="keep_default_na"):
        model.predict(frame)
    frame = pd.read_csv(tmp_path / "data.csv", dtype={"f": str}, keep_default_na=False)
    assert model.predict(frame).tolist() == ["yes", "no"]


def test_a_libsvm_file_that_may_count_from_0_needs_its_first_index(command_line, digits, tmp_path):
    model = streamsweep.sweep(*digits, "pa", quiet=True).best_model
    model.save(tmp_path / "model.json")
    dump_svmlight_file(*digits, str(tmp_path / "data"), zero_based=True)
    with pytest.raises(subprocess.CalledProcessError) as refused:
        command_line("predict", tmp_path / "model.json", tmp_path / "data")
    assert "--first-index" in refused.value.stderr
    printed = command_line("predict", tmp_path / "model.json", tmp_path / "data", "--first-index", "0").stdout
    assert printed.split() == list(map(str, model.predict(digits[0])))


def test_multilabel_data_in_each_form():
    marks = np.array([[1, 0, 0], [0, 1, 1], [0, 0, 1]] * 4)
    from_array, from_lists = (streamsweep.sweep(CORNERS, y, "pa", quiet=True) for y in (marks, marks.tolist()))
    assert from_array.streams.equals(from_lists.streams)
    arrays = streamsweep.sweep(CORNERS, pd.Series(map(np.flatnonzero, marks)), "pa", quiet=True)
    assert arrays.streams.equals(from_array.streams) and type(arrays.best_model.predict(CORNERS)[0][0]) is int
    sets = [["a, b"], ["c"], ["d"]] * 4
    assert streamsweep.sweep(CORNERS, sets, "pa", quiet=True).best_model.predict(CORNERS).tolist() == sets
    assert "columns [1] are all 0" in streamsweep.sweep(CORNERS, marks * [1, 0, 1], "pa", quiet=True).warnings[0]


def test_a_frame_of_costs_is_read_by_its_labels():
    y, costs = ["a", "b", "c"] * 4, pd.DataFrame([[0, 1, 4], [9, 0, 2], [3, 7, 0]], list("abc"), list("abc"))
    forms = [
        costs.to_numpy(),
        costs.loc[list("cab"), list("bca")],
        costs.loc[list("cab"), list("cab")].reset_index(drop=True),
    ]
    hashes = {
        OnlineClassifier(costs=form, intercept=False, shuffle=False).fit(CORNERS, y).state_hash_ for form in forms
    }
    hashes |= {streamsweep.sweep(CORNERS, y, "pa1", costs=form, quiet=True).streams["state_hash"][0] for form in forms}
    assert len(hashes) == 1


def test_stored_pickles_open(root):
    model, estimator = pickle.loads((root / "tests/fixtures/v1/python.pickle").read_bytes())
    frame, y = pd.DataFrame(np.eye(3), columns=["a", "b", "c"]), ["van", "bus", "car"]
    assert model.predict(frame.iloc[:, ::-1]).tolist() == y
    assert estimator.partial_fit(frame, y).model_.predict(frame).tolist() == y


def test_the_laplacian_kernel_is_scikit_learns(plane, tmp_path):
    X, y = plane
    OnlineClassifier("projectron", kernel="laplacian", gamma=0.3, intercept=False).fit(X, y).model_.save(
        tmp_path / "model.json"
    )
    support = json.loads((tmp_path / "model.json").read_text())["function"]["expansion"]["support"]
    rows = [np.bincount(row["features"], row["values"], X.shape[1]) for row in support]
    expected = laplacian_kernel(X, rows, gamma=0.3) @ [row["alpha"][0] for row in support]
    assert np.allclose(Model.load(tmp_path / "model.json").decision_function(X), expected, atol=1e-4)

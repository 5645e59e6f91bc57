import json
import os
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import KFold

import streamsweep
from streamsweep import Model, OnlineClassifier, SweepSearch, SweepWarning

OPTIONS = {"missing": "mean", "categorical": ["zip"], "text": ["note"], "na": ["-999"], "scale": "maxabs"}
FLAGS = [word for name, value in OPTIONS.items() for word in (f"--{name}", np.ravel(value)[0])]
KINDS = [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas]


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": random.choice([np.nan, -999, 0.1, 2.5, 7], 300),
            "zip": random.choice([9, 10, 77], 300),
            "paid": random.random(300) < 0.5,
            "price": [Decimal(int(cents)) / 100 for cents in random.integers(-999, 999, 300)],
            "colour": pd.Categorical(random.choice(["red", "blue", None], 300), ["red", "green", "blue"]),
            "note": random.choice(["Red red wine", "white wine", None], 300),
        }
    )
    return frame.assign(churn=np.where(frame.paid ^ (frame.zip == 9), "yes", "no"))


def sweep(X, y, **keywords):
    return streamsweep.sweep(X, y, "pa1", c=[0.1, 1], backend="cpu", quiet=True, **keywords)


def hashes(result):
    return list(result.streams.state_hash)


def test_text_that_is_stored_in_pieces_reads_as_if_it_were_whole(shop):
    whole = shop.astype({"note": "string[pyarrow]"})
    pieces = pd.concat([whole[:100], whole[100:]])
    assert isinstance(pa.array(pieces.note), pa.ChunkedArray)
    results = [sweep(frame, "churn", **OPTIONS) for frame in (whole, pieces)]
    assert hashes(results[0]) == hashes(results[1])
    assert np.array_equal(results[0].best_model.predict(pieces), results[0].best_model.predict(whole))


def test_a_small_frame_of_half_floats_is_predicted(plane):
    frame = pd.DataFrame(plane[0]).add_prefix("x").astype(np.float16)
    best = sweep(frame, plane[1]).best_estimator
    assert np.array_equal(best.predict(frame[:9]), best.predict(frame[:9].astype(float)))


def hashes_of_file(command_line, path, *flags):
    command_line("sweep", path, "pa1", "c=0.1,1", "--out", path.parent / "out", "--force", *flags)
    return list(pd.read_csv(path.parent / "out/streams.csv", dtype=str).state_hash)


def test_every_form_of_a_table_gives_the_same_bits(shop, command_line, tmp_path):
    shop.astype({"paid": int}).to_csv(tmp_path / "csv")
    expected = hashes_of_file(command_line, tmp_path / "csv", *FLAGS)
    for kind in KINDS:
        assert hashes(sweep(kind(shop), "churn", **OPTIONS)) == expected
    assert hashes(sweep(shop.drop(columns="churn"), shop.churn, **OPTIONS)) == expected
    for write in [
        shop.set_index(pd.Index(np.arange(300) * 3, name="id")).to_parquet,
        lambda path: shop.to_parquet(path, compression="gzip", row_group_size=7),
        shop.to_feather,
        pl.from_pandas(shop).write_parquet,
        pl.from_pandas(shop).write_ipc,
        lambda path: pl.from_pandas(shop).write_ipc_stream(path, compression="zstd"),
    ]:
        write(tmp_path / "file")
        assert hashes_of_file(command_line, tmp_path / "file", *FLAGS) == expected


@pytest.mark.skipif("STREAMSWEEP_DATA" not in os.environ, reason="STREAMSWEEP_DATA is not set")
def test_a9a_has_one_state_hash_in_every_form(command_line, tmp_path):
    (tmp_path / "libsvm").write_bytes((Path(os.environ["STREAMSWEEP_DATA"]) / "a9a.gz").read_bytes())
    X, y = load_svmlight_file(str(Path(os.environ["STREAMSWEEP_DATA"]) / "a9a.gz"))
    frame = pd.DataFrame(X.toarray().astype(np.int8)).add_prefix("x").assign(y=y)
    frame.to_csv(tmp_path / "csv", index=False)
    frame.to_parquet(tmp_path / "parquet")
    found = [hashes_of_file(command_line, tmp_path / name) for name in ("libsvm", "csv", "parquet")]
    found += [hashes(sweep(kind(frame), "y")) for kind in KINDS]
    assert found == [found[0]] * 6


@pytest.mark.parametrize("kind", KINDS)
def test_columns_are_matched_by_name_wherever_the_model_goes(shop, kind, command_line, tmp_path):
    moved = kind(shop[shop.columns[::-1]])
    result = sweep(kind(shop), "churn", test=(moved, "churn"), out=tmp_path / "out", **OPTIONS)
    scores, labels = result.best_model.decision_function(shop), result.best_model.predict(shop)
    assert result.summary.test_error_mean.iloc[0] == pytest.approx(np.mean(labels != shop.churn))
    result.best_model.save(tmp_path / "saved.json")
    saved = [Model.load(tmp_path / "saved.json"), streamsweep.load(tmp_path / "out").best_model]
    for model in [*saved, *pickle.loads(pickle.dumps([result.best_model, result.best_estimator]))]:
        assert np.array_equal(model.decision_function(moved), scores)
    pickle.loads(pickle.dumps(result.best_estimator)).model_.save(tmp_path / "went-on.json")
    shop[shop.columns[::-1]].to_csv(tmp_path / "moved.csv", index=False)
    for name in ["saved.json", "out/model.json", "went-on.json"]:
        assert command_line("predict", tmp_path / name, tmp_path / "moved.csv").stdout.split() == list(labels)
    assert result.best_estimator.partial_fit(moved, shop.churn).counts_["rounds"] == 600


def test_an_estimators_names_and_text_labels_hold_on_the_command_line(plane, command_line, tmp_path):
    frame, y = pd.DataFrame(plane[0], columns=list("abcde")), np.where(plane[1] == "yes", "+1", "-1")
    fitted = OnlineClassifier().fit(frame, y)
    fitted.model_.save(tmp_path / "model.json")
    frame.assign(y=y)[list("yedcba")].to_csv(tmp_path / "moved.csv", index=False)
    found = command_line("predict", tmp_path / "model.json", tmp_path / "moved.csv")
    assert found.stdout.split() == list(fitted.predict(frame))
    assert float(found.stderr.split("test_error:")[1]) == pytest.approx(1 - fitted.score(frame, y))


def test_what_no_feature_can_be_made_of_is_named(shop):
    dated = sweep(shop.assign(odd=pd.Timestamp("2020-01-01")), "churn", **OPTIONS)
    assert hashes(dated) == hashes(sweep(shop, "churn", **OPTIONS))
    assert any("`odd`" in note and "left out" in note for note in dated.notes)
    for kind, column in [("list", [[1]] * 300), ("struct", [{"a": 1}] * 300)]:
        with pytest.raises(ValueError, match=f"column `odd` is a {kind}.*`ignore`"):
            sweep(shop.assign(odd=column), "churn", **OPTIONS)
        assert hashes(sweep(shop.assign(odd=column), "churn", ignore=["odd"], **OPTIONS)) == hashes(
            sweep(shop, "churn", **OPTIONS)
        )
    with pytest.raises(ValueError, match="'chrun', which 0 columns have"):
        sweep(shop, "chrun")
    model = sweep(shop, "churn", **OPTIONS).best_model
    with pytest.raises(ValueError, match="'zip' is missing"):
        model.predict(shop.drop(columns="zip"))
    with pytest.warns(SweepWarning, match="`colour`.*300 cells.*`RED`.*`red`"):
        model.predict(shop.assign(colour="RED"))


def test_masked_and_missing_cells_of_an_array_follow_the_missing_option(plane):
    X, y = plane
    mask = np.random.default_rng(0).random(X.shape) < 0.1
    masked, whole, weights = np.ma.array(X, mask=mask), ~mask.any(axis=1), np.linspace(1, 2, len(X))
    with pytest.raises(ValueError, match="missing"):
        sweep(masked, y)
    with pytest.raises(ValueError, match="NaN"):
        OnlineClassifier().fit(masked, y)
    filled = np.where(mask, masked.mean(axis=0).data, X)
    for given in [masked, masked.filled(np.nan)]:
        assert hashes(sweep(given, y, missing="zero")) == hashes(sweep(masked.filled(0), y))
        result = sweep(given, y, missing="mean")
        assert hashes(result) == hashes(sweep(filled, y))
        assert np.array_equal(result.best_model.decision_function(given), result.best_model.decision_function(filled))
        dropped = sweep(given, y, missing="drop", sample_weight=weights, test=(given, y))
        assert dropped.streams.equals(
            sweep(X[whole], y[whole], sample_weight=weights[whole], test=(X[whole], y[whole])).streams
        )
    unlabelled = np.where(whole, y, None)
    assert hashes(sweep(X, unlabelled, missing="drop")) == hashes(sweep(X[whole], y[whole]))


def test_a_frame_of_costs_is_matched_by_name_in_any_library(plane):
    expected = hashes(sweep(*plane, costs=[[0, 1], [9, 0]]))
    for columns in [{"yes": [0, 1], "no": [9, 0]}, {"yes": [1, 0], "true": ["no", "yes"], "no": [0, 9]}]:
        assert hashes(sweep(*plane, costs=pl.DataFrame(columns))) == expected


def test_an_experiment_file_takes_data_in_memory(shop, tmp_path):
    options = "\n".join(f"{name} = {json.dumps(value)}" for name, value in OPTIONS.items())
    (tmp_path / "e.toml").write_text(f"path = 'absent'\n{options}\n[[learner]]\nalgorithm = 'pa1'\nc = [0.1, 1]")
    found = streamsweep.run(tmp_path / "e.toml", data=(shop, "churn"), quiet=True)
    assert hashes(found) == hashes(sweep(shop, "churn", **OPTIONS))


def test_a_search_outlives_a_split_with_one_class(plane):
    order = np.argsort(plane[1], kind="stable")
    X, y = plane[0][order], plane[1][order]
    with pytest.warns(SweepWarning) as said:
        search = SweepSearch(OnlineClassifier(), {"c": [0.1, 1]}, cv=KFold(2)).fit(X, y)
    assert "has no score" in str(said[0].message)
    splits = np.array([search.cv_results_[f"split{split}_test_score"] for split in range(2)])
    assert np.isnan(splits).all(axis=1).sum() == 1 and search.best_score_ == np.nanmax(splits)


def test_a_stored_pickle_with_words_makes_its_stored_predictions(root):
    folder = root / "tests/fixtures/v2"
    frame, expected = pd.read_csv(folder / "data.csv"), pd.read_csv(folder / "predictions.txt", sep="\t", header=None)
    for learnt in pickle.loads((folder / "python.pickle").read_bytes()):
        assert np.array_equal(learnt.decision_function(frame), expected[1].astype(np.float32))


def test_one_row_of_a_wide_frame_has_its_score_among_many_and_the_model_still_pickles():
    random, kinds = np.random.default_rng(0), ["float64", "float32", "int16", "bool", "Int64", "str"] * 3
    frame = pd.DataFrame(
        {f"x{at}": pd.Series(random.integers(3, size=1500)).astype(own) for at, own in enumerate(kinds)}
    )
    frame.loc[1, ["x0", "x1", "x4"]] = np.nan
    model = sweep(frame.assign(word=["a", "b", "c"] * 500), random.integers(2, size=1500), missing="mean").best_model
    frame.insert(0, "word", "b")
    scores = model.decision_function(frame)
    assert [model.decision_function(frame[row : row + 1])[0] for row in range(3)] == list(scores[:3])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).decision_function(frame[:50]), scores[:50])

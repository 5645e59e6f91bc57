"""With no extra keyword, Python gives the right result or names the way out."""

import io
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import sklearn
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import streamsweep
from streamsweep import Model, OnlineClassifier, OnlineRegressor, SweepSearch


def sweep(*arguments, **keywords):
    return streamsweep.sweep(*arguments, backend="cpu", quiet=True, **keywords)


def hashes(*arguments, **keywords):
    return list(sweep(*arguments, **keywords).streams["state_hash"])


@pytest.fixture
def case(root):
    return lambda name, **keywords: pd.read_csv(root / "tests/fixtures/cases" / name, **keywords)


def test_the_label_is_no_feature_and_indexes_must_agree(case):
    frame = case("coin-flips.csv").assign(side=lambda own: (own["side"] == "heads") * 1)
    expected = hashes(frame, "side", "pa1")
    for X, y in [
        (frame, frame["side"]),
        (frame, frame["side"] == 1),
        (frame, frame["side"].to_numpy()),
        (pl.from_pandas(frame), pl.from_pandas(frame)["side"]),
    ]:
        assert hashes(X, y, "pa1") == expected
    assert "a" in sweep(frame, frame["a"].shift(-1).fillna(0), "pa1").best_model._layout.names
    with pytest.raises(ValueError, match="different indexes"):
        sweep(frame.drop(columns="side"), frame["side"].sort_values(), "pa1")


def test_counters_dates_and_periods_are_left_out_of_frames_and_arrays(case):
    tickets, dated = case("ticket-numbers.csv"), case("dates.csv", parse_dates=["day"])
    X, y = tickets.drop(columns="side").to_numpy(), tickets["side"].to_numpy()
    assert hashes(X, y, "pa") == hashes(X[:, 1:], y, "pa") == hashes(tickets, "side", "pa")
    assert list(sweep(X, y, "pa").best_model.predict(X)) == list(sweep(X[:, 1:], y, "pa").best_model.predict(X[:, 1:]))
    expected = hashes(dated.drop(columns="day"), "grade", "pa")
    for days in [dated["day"], dated["day"].dt.to_period("D"), dated["day"].dt.date]:
        assert hashes(dated.assign(day=days), "grade", "pa") == expected
        shuffled = dated.assign(day=days).sort_values("day", ascending=False, kind="stable")
        assert hashes(shuffled, "grade", "pa", time="day") == expected


def test_declared_categories_and_text_labels_keep_their_meaning(case, tmp_path, command_line):
    frame = case("grades.csv").assign(shop=np.arange(60) % 3)
    expected = hashes(frame, "grade", "pa", categorical="shop")
    for shops in [frame["shop"].astype("category"), pd.cut(frame["shop"], [-1, 0, 1, 2])]:
        assert hashes(frame.assign(shop=shops), "grade", "pa") == expected
    digits = pl.from_pandas(frame).with_columns(pl.col("shop").cast(str).cast(pl.Categorical))
    assert hashes(digits, "grade", "pa") == expected
    digits.select("width", "depth", "shop", "grade").write_parquet(tmp_path / "rows.parquet")
    assert "features: 5" in command_line("inspect", tmp_path / "rows.parquet").stdout

    codes = case("codes.csv", dtype={"code": str})
    sweep(codes, "code", "pa").best_model.save(tmp_path / "model.json")
    assert list(Model.load(tmp_path / "model.json").predict(codes)) == list(codes["code"])


def test_the_rarer_word_is_positive_and_scores_still_follow_the_sorted_labels(case, tmp_path):
    frame = case("rare-class.csv")
    X, y = frame.drop(columns="verdict"), frame["verdict"].to_numpy()
    result = sweep(X, y, "adagrad", surrogate="logistic", intercept=True, rate=1, test=(X, y), metrics="auc")
    result.best_model.save(tmp_path / "model.json")
    row, estimator = result.streams.iloc[0], result.best_estimator
    assert list(estimator.classes_) == ["fraud", "legit"]
    for model in [result.best_model, Model.load(tmp_path / "model.json"), estimator]:
        assert row["test_f1"] == pytest.approx(metrics.f1_score(y, model.predict(X), pos_label="fraud"))
        assert row["test_auc"] == pytest.approx(metrics.roc_auc_score(y, model.decision_function(X)))
        assert row["test_log_loss"] == pytest.approx(metrics.log_loss(y, model.predict_proba(X)), rel=1e-6)
    assert X.to_numpy() @ estimator.coef_[0] + estimator.intercept_ == pytest.approx(
        estimator.decision_function(X), abs=1e-5
    )
    twice = sweep(X, y, "adagrad", surrogate="logistic", intercept=True, rate=1, epochs=2)
    assert estimator.partial_fit(X, y).state_hash_ == twice.streams["state_hash"][0]


@pytest.mark.parametrize("splitter", [StratifiedKFold(5), KFold(5)])
def test_blocks_are_scikit_learns_folds(splitter):
    random = np.random.default_rng(1)
    X, y = random.normal(size=(103, 3)), random.choice([2, 0, 1], 103, p=[0.6, 0.3, 0.1])
    task = "multiclass" if isinstance(splitter, StratifiedKFold) else "regression"
    expected = [hashes(X[train], y[train], "pa", task=task)[0] for train, _ in splitter.split(X, y)]
    assert hashes(X, y, "pa", folds=5, split="blocks", task=task) == expected


def test_groups_stay_in_one_fold_and_need_folds(case):
    frame = case("coin-flips-tripled.csv")
    found = sweep(frame, "side", "pa", kernel="gaussian", gamma=10, folds=5, split="dealt", groups=np.arange(180) // 3)
    assert found.summary["test_error_mean"][0] > 0.35
    with pytest.raises(ValueError, match="candidates="):
        sweep(frame, "side", "pa", groups=np.arange(180))


BINARY = ["accuracy", "balanced_accuracy", "f1", "precision", "recall", "roc_auc", "average_precision", "neg_log_loss"]


@pytest.mark.parametrize(
    ("estimator", "grid", "labels", "scoring"),
    [
        (OnlineClassifier("adagrad", surrogate="logistic"), {"rate": [0.1, 3]}, [0, 1], BINARY),
        (OnlineClassifier("ogd", surrogate="logistic", eta=0.3), {"rate": [1, 5]}, [1, 2], BINARY[:6]),
        (
            OnlineClassifier(),
            {"kernel": ["gaussian", "laplacian"], "gamma": [0.1, 1]},
            [0, 1, 2],
            ["accuracy", "f1_macro"],
        ),
        (OnlineRegressor(kernel="gaussian"), {"c": [0.1, 1]}, [0.5, 2, 7], ["r2", "neg_mean_absolute_error"]),
    ],
)
def test_a_search_has_grid_searchs_scores_with_weights_sparse_text_and_kernels(estimator, grid, labels, scoring):
    random = np.random.default_rng(2)
    classes = random.integers(len(labels), size=150)
    # Most of these words occur in one fold only.
    words = np.hstack([random.poisson(0.3 + classes[:, None] * [1, 0, 0.5]), random.random((150, 300)) < 0.005])
    X, y, weights = (
        sparse.csr_array(words.astype(float)),
        np.array(labels)[classes],
        random.exponential(size=150) + 0.01,
    )
    ours, theirs = (
        search(estimator, grid, scoring=scoring, cv=3, refit=False).fit(X, y, sample_weight=weights).cv_results_
        for search in (SweepSearch, GridSearchCV)
    )
    for name in scoring:
        assert ours[f"mean_test_{name}"] == pytest.approx(theirs[f"mean_test_{name}"], rel=1e-6, abs=1e-7), name


def test_the_best_model_and_estimator_agree_on_columns_that_were_zero(plane):
    X, y = plane
    for keywords in [{"kernel": "gaussian"}, {"kernel": "laplacian", "scale": "maxabs"}, {"scale": "unit"}]:
        result = sweep(X, y, "pa1", **keywords)
        found = [own.decision_function(X + 1) for own in (result.best_model, result.best_estimator)]
        np.testing.assert_allclose(*found, atol=1e-5)


def test_estimators_fit_offset_targets_and_sorted_classes():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    assert OnlineRegressor().fit(X, 100 + X[:, 0]).score(X, 100 + X[:, 0]) > 0.9
    X, y = load_iris(return_X_y=True)
    assert make_pipeline(StandardScaler(), OnlineClassifier()).fit(X, y).score(X, y) > 0.8


def test_a_search_in_a_pipeline_works_with_metadata_routing(plane):
    def scores(search):
        return list(
            cross_val_score(make_pipeline(StandardScaler(), search(OnlineClassifier(), {"c": [0.01, 1]})), *plane)
        )

    with sklearn.config_context(enable_metadata_routing=True):
        assert scores(SweepSearch) == scores(GridSearchCV)


def test_a_polars_frame_with_strings_drops_its_unlabelled_rows(case):
    frame = case("grades.csv").assign(shop=["a", "b"] * 30)
    gappy = pl.from_pandas(frame.assign(grade=frame["grade"].mask(frame.index % 7 == 0)))
    assert hashes(gappy, "grade", "pa", missing="drop") == hashes(frame[frame.index % 7 != 0], "grade", "pa")


def test_damaged_joined_and_unreadable_columnar_files_get_the_true_reason(case, tmp_path, command_line):
    table = pa.table(case("grades.csv"))

    def written(write):
        write(buffer := io.BytesIO())
        return buffer.getvalue()

    def stream(buffer):
        with pa.ipc.new_stream(buffer, table.schema) as writer:
            writer.write(table)

    checked = written(lambda own: pq.write_table(table, own, compression=None, write_page_checksum=True))
    wide = pl.from_arrow(table).with_columns(pl.col("width").cast(pl.Int128))
    for content, reason in [
        (checked.replace(np.float64(1.25).tobytes(), np.float64(1.75).tobytes(), 1), "checksum"),
        (2 * written(lambda own: pyarrow.feather.write_feather(table, own)), "several files joined"),
        (2 * written(stream), "several files joined"),
        (written(wide.write_parquet), "Int128"),
        (written(wide.write_ipc), "Int128"),
    ]:
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            command_line("inspect", tmp_path / "file")
        assert reason in refusal.value.stderr

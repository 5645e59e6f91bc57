"""Times the work around a sweep, such as reading, saving and predicting, beside a peer or a smaller form of it."""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
from scipy import sparse
from sklearn.linear_model import SGDClassifier

import streamsweep

REPEATS = 3
ONE_CORE = "--backend cpu --threads 1 --quiet --force --out results"
RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    """Each side is a command's arguments, or a function to call."""

    name: str
    ours: str | Callable[[], object]
    beside: str
    theirs: str | Callable[[], object]


def write_libsvm(path: Path, labels: list[int], rows: list[list[int]]) -> None:
    lines = (f"{label} " + " ".join(f"{at + 1}:1" for at in row) for label, row in zip(labels, rows, strict=True))
    path.write_text("\n".join(lines) + "\n")


def sparse_rows(count: int, width: int, filled: int) -> list[list[int]]:
    return [np.unique(RANDOM.integers(width, size=filled)).tolist() for _ in range(count)]


def write_small(path: Path) -> None:
    rows = sparse_rows(200, 20, 5)
    write_libsvm(path, [int(sum(at < 10 for at in row) > 2) for row in rows], rows)


def sparse_arff(folder: Path) -> Iterator[Case]:
    width, rows = 30_000, sparse_rows(8000, 30_000, 50)
    labels = RANDOM.integers(2, size=len(rows)).tolist()
    write_libsvm(folder / "words.svm", labels, rows)
    cells = ["".join(f"{at} 1," for at in row) + f"{width} {label}" for row, label in zip(rows, labels, strict=True)]
    for name, kind in [("numeric", "numeric"), ("nominal", "{0,1}")]:
        header = "".join(f"@attribute w{at} {kind}\n" for at in range(width)) + "@attribute class {0,1}\n"
        body = "".join(f"{{{row}}}\n" for row in cells)
        (folder / f"{name}.arff").write_text(f"@relation words\n{header}@data\n{body}")
        yield Case(f"Sparse ARFF, 30,000 {name} attributes", f"inspect {name}.arff", "LIBSVM", "inspect words.svm")


def many_learners(folder: Path) -> Iterator[Case]:
    def learners(count: int) -> str:
        return "".join(f"[[learner]]\nalgorithm = 'pa1'\nc = {0.001 * (at + 1):.3f}\n" for at in range(count))

    for at in range(120):
        write_small(folder / f"small{at}.svm")
    for count in (30, 120):
        data = "".join(f"[[data]]\npath = 'small{at}.svm'\n" for at in range(count))
        (folder / f"study{count}.toml").write_text(f"permutations = 3\n{data}{learners(10)}")
    for count in (250, 1000):
        (folder / f"run{count}.toml").write_text(f"[data]\npath = 'small0.svm'\n{learners(count)}")
    study, run = (f"{command} {command}{{}}.toml {ONE_CORE}".format for command in ("study", "run"))
    yield Case("A study of 120 data sets and 10 learners", study(120), "a quarter of the data sets", study(30))
    yield Case("An experiment of 1,000 learners", run(1000), "a quarter of the learners", run(250))


def saved_models(folder: Path) -> Iterator[Case]:
    write_small(folder / "small.svm")
    sweep = f"sweep small.svm pa1 c=log:1e-3:1:10000 {ONE_CORE}"
    yield Case("Saving 10,000 models", f"{sweep} --save-models all", "saving one", sweep)


def columnar(folder: Path) -> Iterator[Case]:
    wide = {f"x{at}": RANDOM.normal(size=100).round(1) for at in range(20_000)} | {"y": np.arange(100) % 2}
    pyarrow.feather.write_feather(pa.table(wide), feather := folder / "wide.feather", compression="lz4")
    read = partial(pyarrow.feather.read_table, feather, use_threads=False)
    yield Case("LZ4 Feather, 20,000 columns × 100 rows", "inspect wide.feather", "pyarrow", read)
    rows, counts = 1_800_000, {"user_id": 100_000, "item_id": 20_000, "store_id": 300, "city": 200}
    ids = {name: np.array([f"{name[0]}{at}" for at in range(count)]) for name, count in counts.items()}
    log = {name: RANDOM.choice(own, size=rows) for name, own in ids.items()}
    table = pa.table(log | {"price": RANDOM.random(rows).round(2), "y": RANDOM.integers(2, size=rows)})
    pyarrow.parquet.write_table(table, parquet := folder / "ids.parquet")
    read = partial(pyarrow.parquet.read_table, parquet, use_threads=False)
    yield Case("Parquet of 1.8 M rows with id columns", "inspect ids.parquet", "pyarrow", read)


def one_row(_: Path) -> Iterator[Case]:
    users, y = np.arange(1_000_000) % 500_000, RANDOM.integers(2, size=1_000_000)
    log, X = pd.DataFrame({"user": users}).astype(str).radd("u"), sparse.eye_array(500_000, format="csr")[users]
    model, peer = streamsweep.sweep(log, y, "ftrl", quiet=True).best_model, SGDClassifier("log_loss", tol=1).fit(X, y)
    assert model is not None
    ours, theirs = partial(model.predict_proba, log[:1]), partial(peer.predict_proba, X[:1])
    yield Case("`predict_proba` of one row, with 500,000 ids", ours, "`SGDClassifier`, already encoded", theirs)
    frame, y = pd.DataFrame(RANDOM.normal(size=(200, 1000))).add_prefix("x"), np.arange(200) % 2
    model, peer = streamsweep.sweep(frame, y, "pa1", quiet=True).best_model, SGDClassifier().fit(frame, y)
    assert model is not None
    ours, theirs = partial(model.predict, frame[:1]), partial(peer.predict, frame[:1])
    yield Case("`predict` of a frame of one row and 1,000 columns", ours, "`SGDClassifier`", theirs)


def many_rows(_: Path) -> Iterator[Case]:
    X, y = RANDOM.normal(size=(1_000_000, 30)).astype(np.float32), RANDOM.integers(2, size=1_000_000)
    ours, peer = streamsweep.OnlineClassifier().fit(X[:999], y[:999]), SGDClassifier().fit(X[:999], y[:999])
    for method, arguments in [("partial_fit", (X, y)), ("predict", (X,))]:
        calls = [partial(getattr(own, method), *arguments) for own in (ours, peer)]
        yield Case(f"`{method}` of an array of 1 M rows and 30 columns", calls[0], "`SGDClassifier`", calls[1])


def stored_winner(folder: Path) -> Iterator[Case]:
    write_libsvm(folder / "long.svm", RANDOM.integers(2, size=30_000).tolist(), sparse_rows(30_000, 100, 14))
    (experiment := folder / "long.toml").write_text(
        "[data]\npath = 'long.svm'\n[[learner]]\nalgorithm = 'projectron'\ngamma = 0.05\neta = 0.45\n"
    )
    streamsweep.run(experiment, out=(out := folder / "winner"), quiet=True)
    load = partial(streamsweep.load, out)
    yield Case("`load(folder).best_estimator`", lambda: load().best_estimator, "`load(folder)`", load)


def seconds(work: str | Callable[[], object], binary: Path, folder: Path) -> float:
    """The least time of a whole process, or of one call."""
    if callable(work):
        calls, _ = timeit.Timer(work).autorange()
        return min(timeit.repeat(work, number=calls, repeat=REPEATS)) / calls
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run([binary, *work.split()], cwd=folder, capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return min(times)


def main(binary: Path, baseline: Path | None = None) -> None:
    print("| Work | Time | Beside | Its time | Ratio | Speed-up over the baseline |")
    print("|---|---|---|---|---|---|")
    for cases in (sparse_arff, many_learners, saved_models, columnar, one_row, many_rows, stored_winner):
        with tempfile.TemporaryDirectory() as name:
            for case in cases(folder := Path(name)):
                ours, theirs = (seconds(work, binary, folder) for work in (case.ours, case.theirs))
                is_command = isinstance(case.ours, str)
                gain = f"{seconds(case.ours, baseline, folder) / ours:.1f}" if baseline and is_command else ""
                figures = f"{1e3 * ours:,.2f} ms | {case.beside} | {1e3 * theirs:,.2f} ms | {ours / theirs:.2f}"
                print(f"| {case.name} | {figures} | {gain} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: python benches/proportion.py STREAMSWEEP_BINARY [BASELINE_BINARY]")
    main(*(Path(name).resolve() for name in sys.argv[1:]))

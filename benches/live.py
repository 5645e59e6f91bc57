"""Times a live sweep beside Vowpal Wabbit on a generated click log, and beside river one row at a time."""

import csv
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROWS = 2_000_000
# Each column's number of distinct ids.
COLUMNS = {"user": 100_000, "ad": 5000, "site": 300, "city": 200, "device": 8, "hour": 24}
GRID = "ftrl rate=log:0.02:0.6:16 l1=0,0.3 --cross site:device --intercept --backend cpu --no-report"
VW = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"


def write_clicks(folder: Path) -> None:
    """About 3% of the rows are clicks. One pair of columns interacts, and the effects of the ads drift."""
    random = np.random.default_rng(0)
    ids = {name: (count * random.random(ROWS) ** 3).astype(int) for name, count in COLUMNS.items()}
    score = sum(random.normal(0, 0.4, COLUMNS[name])[own] for name, own in ids.items())
    score += random.normal(0, 0.7, (COLUMNS["site"], COLUMNS["device"]))[ids["site"], ids["device"]]
    score += np.linspace(-1, 1, ROWS) * random.normal(0, 0.7, COLUMNS["ad"])[ids["ad"]]
    clicks = random.random(ROWS) < 1 / (1 + np.exp(4.2 + score.mean() - score))
    table = pd.DataFrame({name: name[0] + pd.Series(own).astype(str) for name, own in ids.items()})
    table.assign(click=clicks.astype(int)).to_csv(folder / "clicks.csv", index=False)
    lines = pd.Series(np.where(clicks, "1", "-1"))
    for name in COLUMNS:
        lines += f" |{name} " + table[name]
    (folder / "clicks.vw").write_text("\n".join(lines) + "\n")
    print(f"{ROWS:,} rows, {clicks.mean():.1%} clicks")


def cpu_seconds(command: list[str]) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, finished.stdout + finished.stderr


def beside_vowpal_wabbit(binary: str, folder: Path) -> None:
    write_clicks(folder)
    print("| Learner | CPU seconds | Log loss |\n|---|---|---|")
    start, _ = cpu_seconds([sys.executable, "-c", "import vowpalwabbit"])
    for flags in ([], ["--coin"], ["--ftrl"]):
        options = ["-d", str(folder / "clicks.vw"), "--loss_function", "logistic", "-q", "sd", *flags]
        seconds, said = cpu_seconds([sys.executable, "-c", VW, *options])
        loss = float(said.split("average loss =")[1].split()[0])
        print(f"| Vowpal Wabbit {' '.join(flags)} | {seconds - start:.2f} | {loss:.5f} |")
    seconds, _ = cpu_seconds([binary, "live", str(folder / "clicks.csv"), *GRID.split(), "--out", str(folder / "out")])
    with (folder / "out/leader.csv").open() as file:
        loss = float(list(csv.DictReader(file))[-1]["log_loss"])
    print(f"| streamsweep, 32 settings | {seconds:.2f} | {loss:.5f} |")


def beside_river() -> None:
    from river import datasets, linear_model, metrics, model_selection, optim

    from streamsweep import LiveSweep

    rows = list(datasets.Phishing()) * 8
    models = [linear_model.LogisticRegression(optim.SGD(rate)) for rate in np.geomspace(0.003, 1, 20).tolist()]
    learners: dict[str, Any] = {
        "river, 20 settings": model_selection.SuccessiveHalvingClassifier(models, metrics.Accuracy(), 20 * len(rows)),
        "streamsweep, 100 settings": LiveSweep(
            "ogd", surrogate="logistic", schedule="constant", rate="log:0.003:1:100", intercept=True, threads=1
        ),
    }
    print("| Learner | Microseconds a row |\n|---|---|")
    for name, learner in learners.items():
        started = time.perf_counter()
        for x, y in rows:
            learner.predict_one(x)
            learner.learn_one(x, y)
        print(f"| {name} | {(time.perf_counter() - started) / len(rows) * 1e6:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        beside_vowpal_wabbit(sys.argv[1], Path(temporary))
    beside_river()

"""Times streamsweep beside its peers, in one run and on one core. `run.sh` sets it up."""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers

REPEATS = int(os.environ.get("REPEATS", "3"))
CORES = sorted(os.sched_getaffinity(0))
VEHICLE_SHAPE = (78_823, 100)

Peer = Callable[[Path], peers.Work]


def stream_rounds(results: Path) -> float:
    return float(json.loads((results / "manifest.json").read_text())["timings"]["stream_rounds"])


def projection_multiply_adds(results: Path) -> float:
    """Those of the kernel values and the solve, from the curve of the support set's size."""
    with (results / "curves.csv").open() as file:
        points = [(0.0, 0.0)] + [(float(row["rounds"]), float(row["support_mean"])) for row in csv.DictReader(file)]
    rounds, support = np.array(points).T
    return float(np.trapezoid(support * (support / 2 + VEHICLE_SHAPE[1]), rounds))


@dataclass
class Workload:
    name: str
    file: str
    arguments: str
    # The best of several counts. Text is the arguments of another run of streamsweep.
    peer_name: str
    peers: list[Peer] | str
    threads: int = 1
    count: Callable[[Path], float] = stream_rounds


GRID = "general gamma1=lin:0.05:1.95:128 kappa=log:1e-4:0.1:128 --permutations 2"
HEADLINE = "general gamma1=lin:0.05:1.95:32 kappa=log:1e-4:0.1:32 blend=0.01,0.1,0.5,1 --permutations 5"
SETTINGS = "pa1 gamma1=lin:0.05:1.95:32 c=log:1e-4:10:32 --permutations 1"
RIVALS = {
    "ogd": "rate=log:1e-3:10:1024 --permutations 1",
    "arow": "r=log:0.01:1000:1024 --permutations 1",
    "adagrad": "rate=log:1e-3:10:1024 --permutations 1",
}
LOGISTIC_ADAGRAD = f"adagrad {RIVALS['adagrad']} surrogate=logistic"
FOGD = "ogd schedule=constant sigma2=64 frequencies=400 rate=log:0.01:10:256"
PROJECTRON = "projectron gamma=0.02 eta=0.16 --permutations 8"
KERNEL = "kernel=gaussian gamma=0.02"
PROJECTED = f"general {KERNEL} eta=0.16"
DICTIONARY = f"{PROJECTED} join=novel gamma1=lin:0.05:1.95:64 kappa=log:1e-3:1:32"
UNSHARED = f"{PROJECTED} gamma1=lin:0.05:1.95:4 kappa=log:1e-3:1:2"
LARGE = "projectron gamma=0.02 eta=0.068"
LOOP: tuple[str, list[Peer]] = ("scikit-learn's inner loop", [peers.scikit_learn_loop])

WORKLOADS = [
    Workload("headline", "a9a", HEADLINE, *LOOP),
    Workload("grid", "a9a", GRID, *LOOP),
    Workload("grid-jax", "a9a", GRID, "JAX `lax.scan`", [peers.jax_scan(streams) for streams in (256, 1024, 4096)]),
    Workload("orders", "a9a", "pa1 --permutations 1000", *LOOP),
    Workload("dense", "usps", SETTINGS, *LOOP),
    Workload("classes", "letter.scale", SETTINGS, *LOOP),
    Workload("text", "sms_spam", SETTINGS, *LOOP),
    Workload("one", "a9a", "pa1", "scikit-learn's load and fit", [peers.scikit_learn_load_and_fit]),
    Workload("custom", "a9a", SETTINGS.replace("pa1", "custom step=min(c,upper)") + "0", "`pa1`", SETTINGS + "0"),
    *(Workload(name, "a9a", f"{name} {grid}", "`pa1`", SETTINGS) for name, grid in RIVALS.items()),
    Workload("logistic", "a9a", f"ogd {RIVALS['ogd']} surrogate=logistic", "scikit-learn's log loss", [peers.log_loss]),
    Workload("ftrl", "a9a", f"ftrl {RIVALS['adagrad']}", "Logistic `adagrad`", LOGISTIC_ADAGRAD),
    Workload("frequencies", "a9a", FOGD, "NumPy, f32, one matrix", [peers.numpy_random_features]),
    Workload("projectron", "a9a", PROJECTRON, "K⁻¹ form in NumPy, f64", [peers.numpy_projectron]),
    Workload("projectron-f32", "a9a", PROJECTRON, "K⁻¹ form, f32 BLAS", [peers.numpy_kernel_learner(peers.ETA)]),
    Workload("perceptron", "a9a", f"perceptron {KERNEL} --permutations 8", "NumPy", [peers.numpy_kernel_learner(None)]),
    Workload("shared", "a9a", f"pa1 {KERNEL} c=log:0.1:10:256", "A lone stream", f"pa1 {KERNEL} c=1"),
    Workload("dictionary", "a9a", DICTIONARY, "`join=update`", UNSHARED),
    Workload("dictionary-threads", "a9a", DICTIONARY, "One thread", DICTIONARY, threads=2),
    Workload("large", "", LARGE, "sgemm", [peers.sgemm], count=projection_multiply_adds),
    Workload("grid-threads", "a9a", GRID, "One thread", GRID, threads=2),
    Workload("large-threads", "", LARGE, "One thread", LARGE, threads=2),
]


def find(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    sys.exit(f"{folder} has no {name}; docs/performance.md says where to get it")


def generate_vehicle_shape(path: Path) -> Path:
    """Dense rows near a space of 14 dimensions, with noisy labels."""
    if not path.exists():
        random, (rows, features) = np.random.default_rng(0), VEHICLE_SHAPE
        latent = random.normal(size=(rows, 14))
        values = latent @ random.normal(size=(14, features)) / 9 + 0.02 * random.normal(size=VEHICLE_SHAPE)
        labels = latent[:, 0] * latent[:, 1] + latent[:, 2] + 0.5 * random.normal(size=rows) > 0
        np.savetxt(path, np.column_stack([values, labels]), fmt="%.4g", delimiter=",")
    return path


def time_streamsweep(binary: str, data: Path, workload: Workload) -> tuple[float, float]:
    """The rate over the whole process, reading and writing included, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--backend", "cpu", "--threads", str(workload.threads), "--out", out]
        # GNU time is small; a child of this process would start with this process's own peak.
        launcher = ["taskset", "-c", ",".join(map(str, CORES[-workload.threads :])), "time", "--format=%M"]
        command = [*launcher, binary, "sweep", str(data), *workload.arguments.split(), *options]
        started = time.perf_counter()
        finished = subprocess.run(command, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - started
        return workload.count(Path(out)) / seconds, int(finished.stderr.split()[-1]) * 1024 / 1e6


def time_peer(work: peers.Work) -> float:
    started = time.perf_counter()
    count = work()
    return count / (time.perf_counter() - started)


def compare(binary: str, data: Path, workload: Workload) -> str:
    works = [] if isinstance(workload.peers, str) else [peer(data) for peer in workload.peers]

    def time_theirs() -> float:
        if isinstance(workload.peers, str):
            return time_streamsweep(binary, data, Workload("", "", workload.peers, "", []))[0]
        return max(map(time_peer, works))

    # The two take turns, so that a busy moment does not fall on one of them alone.
    runs = [(time_theirs(), *time_streamsweep(binary, data, workload)) for _ in range(REPEATS)]
    theirs, ours, megabytes = (max(figures) for figures in zip(*runs, strict=True))
    figures = f"{theirs / 1e6:,.4g} | {ours / 1e6:,.4g} | {ours / theirs:.2f} | {megabytes:.0f} MB"
    return f"| {workload.name} | {workload.peer_name} | {figures} |"


def time_parsing(data: Path) -> str:
    """Megabytes a second, on the file's plain text repeated to at least 50 MB."""
    text = gzip.decompress(data.read_bytes()) if data.suffix == ".gz" else data.read_bytes()
    with tempfile.NamedTemporaryFile() as file:
        file.write(text * -(-50_000_000 // len(text)))
        file.flush()
        command = ["cargo", "bench", "--quiet", "--bench", "parse", "--", file.name]
        rate = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=True).stdout
    return f"| parsing {data.name} | | | {rate.strip()} | | |"


def main(binary: str, folder: Path, wanted: list[str]) -> None:
    os.sched_setaffinity(0, CORES[-1:])
    print("| Workload | Peer | Peer's M/s | streamsweep's | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|")
    generated = Path(binary).with_name("vehicle-shape.csv")
    for workload in WORKLOADS:
        if (wanted and workload.name not in wanted) or workload.threads > len(CORES):
            continue
        data = find(folder, workload.file) if workload.file else generate_vehicle_shape(generated)
        print(compare(binary, data, workload), flush=True)
    if not wanted or "parsing" in wanted:
        for data in (find(folder, "a9a"), find(folder, "usps"), generate_vehicle_shape(generated)):
            print(time_parsing(data), flush=True)
    for name, is_hashed in [("one-row", False), ("one-row-text", True)]:
        if not wanted or name in wanted:
            works = peers.row_by_row(find(folder, "sms_spam" if is_hashed else "a9a"), is_hashed)
            theirs, ours = np.max([list(map(time_peer, works)) for _ in range(REPEATS)], axis=0)
            print(f"| {name} | `SGDClassifier` | {theirs / 1e6:,.4g} | {ours / 1e6:,.4g} | {ours / theirs:.2f} | |")
    if not wanted or "search" in wanted:
        os.sched_setaffinity(0, CORES)
        theirs, ours = map(time_peer, peers.searches(find(folder, "a9a")))
        print(f"| search | `GridSearchCV` | {theirs / 1e6:,.4g} | {ours / 1e6:,.4g} | {ours / theirs:.2f} | |")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: benches/run.sh DATA_FOLDER [WORKLOAD]...")
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])

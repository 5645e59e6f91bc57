"""Times this build beside an earlier one, as whole processes on one core, and checks that their figures agree."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import DICTIONARY, GRID, REPEATS, SETTINGS, WORKLOADS, find
from live import cpu_seconds

# Each workload's file and arguments.
SWEEPS = {
    "grid-avx2": ("a9a", f"{GRID} --simd avx2"),
    "dictionary-avx2": ("a9a", f"{DICTIONARY} --simd avx2"),
    "dictionary-arow": ("a9a", "arow gamma=0.02 eta=0.2 r=log:0.01:1000:256"),
    "classes-orders": ("letter.scale", "pa1 --permutations 256"),
    "arow-orders": ("a9a", "arow --permutations 256"),
    "auc": ("a9a", f"{SETTINGS} --test {{test}} --metrics auc"),
} | {own.name: (own.file, own.arguments) for own in WORKLOADS if own.file and own.threads == 1}


def figures(results: Path) -> list[dict[str, str]]:
    with (results / "streams.csv").open() as file:
        return list(csv.DictReader(file))


def compare(binaries: list[str], folder: Path, name: str, scratch: Path) -> str:
    file, arguments = SWEEPS[name]
    words = [word.format(test=find(folder, "a9a.t")) if "{" in word else word for word in arguments.split()]
    sweep = ["sweep", str(find(folder, file)), *words, "--backend", "cpu", "--threads", "1", "--force", "--out"]
    outs = [scratch / "ours", scratch / "theirs"]
    commands = [[binary, *sweep, str(out)] for binary, out in zip(binaries, outs, strict=True)]
    # The two take turns, so that a busy moment does not fall on one of them alone.
    runs = [[cpu_seconds(command)[0] for command in commands] for _ in range(REPEATS)]
    ours, theirs = (min(times) for times in zip(*runs, strict=True))
    # A column may be in only one of the builds.
    rows = zip(*map(figures, outs), strict=True)
    if any(new[column] != old[column] for new, old in rows for column in new.keys() & old.keys()):
        sys.exit(f"{name}: the two builds give different figures")
    return f"| {name} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.2f} |"


def main(binaries: list[str], folder: Path, wanted: list[str]) -> None:
    print("| Workload | Baseline's CPU seconds | This build's | Speed-up |\n|---|---|---|---|")
    for name in wanted or SWEEPS:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                print(compare(binaries, folder, name, Path(scratch)), flush=True)
            except subprocess.CalledProcessError as failure:
                print(f"| {name} | {failure.stderr.splitlines()[-1]} | | |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit("usage: python benches/baseline.py STREAMSWEEP_BINARY BASELINE_BINARY DATA_FOLDER [WORKLOAD]...")
    main(sys.argv[1:3], Path(sys.argv[3]), sys.argv[4:])

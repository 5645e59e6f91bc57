"""Checks and times streamsweep on this machine's GPU, beside its peers. `gpu.sh` starts it."""

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

LIMIT_SECONDS = 460
# No step may use the time that this leaves for each later one.
RESERVED_SECONDS = 15
GRID = "linear grid"
KERNELS = ["kernel perceptron", "kernel pa1 grid", "projectron", "shared dictionary"]
WORKLOADS = [GRID, "linear orders", "dense multiclass", *KERNELS]
MAIN_JOB = Path(__file__).parent.parent / "experiments" / "grid-adult9.toml"
# A name, the backend and the tuning. The first run on the GPU compiles its pipelines, and the others find them on disk.
MAIN_RUNS = [
    ("CPU, all cores", "cpu", ""),
    ("GPU, first run", "gpu", ""),
    ("GPU", "gpu", ""),
    ("GPU, with timestamps", "gpu", "timestamps=true"),
    ("auto", "auto", ""),
]
MAIN_TUNINGS = [
    "",
    *(f"workgroup={threads}" for threads in (64, 128, 256, 384)),
    *(f"cached_stripes={stripes}" for stripes in (0, 96)),
    "checked=true",
    "in_flight=1",
    "submission_ms=100",
]
MAIN = "main job"
PEERS = {"jax": "JAX", "cupy": "CUDA kernel"}
TUNINGS = [
    "",
    *(f"workgroup={threads}" for threads in (16, 32, 64, 96, 128)),
    *(f"staged={rounds}" for rounds in (0, 4, 8, 16, 32)),
    *(f"cached={features}" for features in (0, 30, 60)),
    "unroll=false",
    "in_flight=1",
    "submission_ms=100",
]

Figures = dict[str, Any]


class Steps:
    """Runs each step as a process of its own, so that one that hangs or fails leaves the others their turn."""

    def __init__(self, arguments: argparse.Namespace, count: int) -> None:
        self.program: str = arguments.program
        self.device = ["--device", arguments.device] if arguments.device else []
        self.size: str | None = arguments.size
        self.data: Path | None = arguments.data
        self.environment = dict(os.environ)
        self.said = ""
        self.deadline, self.left = time.monotonic() + LIMIT_SECONDS, count
        self.failures: list[str] = []
        self.devices: dict[str, str] = {}
        self.is_software = False

    def run(self, name: str, command: list[str], tuning: str = "") -> str | None:
        print(f"running {name}", file=sys.stderr, flush=True)
        self.left -= 1
        seconds = max(self.deadline - time.monotonic() - RESERVED_SECONDS * self.left, 1)
        environment = self.environment | ({"STREAMSWEEP_GPU": tuning} if tuning else {})
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, env=environment)
        except subprocess.TimeoutExpired:
            self.failures.append(f"{name} was stopped after {seconds:.0f} s; run it alone: {' '.join(command)}")
            return None
        if done.returncode != 0:
            differing = [line for line in done.stdout.splitlines() if "DIFFER" in line]
            self.failures.append("\n  ".join([f"{name} failed:", *differing, *done.stderr.splitlines()[-3:]]))
            return None
        self.said = done.stderr
        return done.stdout

    def measure(self, runner: str, name: str, command: list[str], tuning: str = "") -> Figures | None:
        output = self.run(f"{name} on {runner} {tuning}".strip(), command, tuning)
        if output is None:
            return None
        report = json.loads(output.splitlines()[-1] if runner in PEERS.values() else output)
        self.devices[runner] = report["device"]
        self.is_software |= report.get("software", False)
        return dict(report["workloads"][0])

    def bench(self, backend: str, workload: str, size: str | None, tuning: str = "") -> Figures | None:
        command = [self.program, "bench", "--json", "--backend", backend, "--workload", workload, *self.device]
        return self.measure(backend.upper(), workload, command + (["--size", size] if size else []), tuning)

    def report(self, *tables: list[list[str]]) -> int:
        print(*(f"{runner}: {device}" for runner, device in self.devices.items()), sep="\n")
        if self.is_software:
            print("This is a software adapter: none of these figures is GPU speed.")
        for rows in tables:
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            print()
            for row in rows:
                print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
        print("", *self.failures, sep="\n")
        return 1 if self.failures else 0


TIMES = ["streams", "whole s", "rounds s", "timestamps s", "M stream-rounds/s"]


def times(figures: Figures) -> list[str]:
    seconds = [figures.get(key) for key in ("seconds", "device_seconds", "timestamp_seconds")]
    rate = figures["stream_rounds_per_second"] / 1e6
    shown = f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"
    return [f"{figures['streams']:,}", *(f"{value:.3f}" if value else "" for value in seconds), shown]


def beside(figures: Figures | None, other: Figures | None) -> list[str]:
    """The ratio of the rates and, if the streams were the same, how the mistakes compare."""
    if not figures or not other:
        return ["", ""]
    ratio = f"{figures['stream_rounds_per_second'] / other['stream_rounds_per_second']:,.2f}"
    if figures["streams"] != other["streams"]:
        return [ratio, ""]
    gap = abs(other["mistakes"] / figures["mistakes"] - 1)
    return [ratio, f"off by {gap:.1e}" if gap else "equal"]


def stages(seconds: dict[str, float]) -> str:
    return ", ".join(f"{stage} {own:.4f}" for stage, own in seconds.items())


def main_data(steps: Steps, folder: Path) -> Path | None:
    """The user's file, or generated rows of a9a's shape."""
    if steps.data:
        return steps.data
    text = steps.run("the main job's data", [steps.program, "bench", "--backend", "cpu", "--print-grid"])
    if text is None:
        return None
    grid = json.loads(text)
    rows = (" ".join(f"{feature + 1}:1" for feature in row) for row in grid["rows"])
    path = folder / "census.svm"
    path.write_text("".join(f"{label:+.0f} {row}\n" for label, row in zip(grid["labels"], rows, strict=True)))
    return path


def time_main_job(steps: Steps, runs: list[tuple[str, str, str]]) -> list[list[str]]:
    """Times whole processes, and holds each one's tables and model to those of the first."""
    rows = [[MAIN, "whole process s", f"speed over {runs[0][0]}", "results", "device s by stage"]]
    with tempfile.TemporaryDirectory() as name:
        folder, usual, first = Path(name), steps.environment, None
        data = main_data(steps, folder)
        is_small = steps.size == "small" or (steps.is_software and not steps.size)
        steps.environment = usual | {"XDG_CACHE_HOME": str(folder / "cache")}
        for number, (runner, backend, tuning) in enumerate(runs if data else []):
            out = folder / str(number)
            command = [steps.program, "run", str(MAIN_JOB), "--data", str(data), "--backend", backend]
            command += ["--out", str(out), *(["--rows", "200"] if is_small else [])]
            started = time.monotonic()
            if steps.run(f"the {MAIN} on {runner}", command + steps.device * (backend == "gpu"), tuning) is None:
                continue
            seconds = time.monotonic() - started
            results = [(out / file).read_bytes() for file in ("streams.csv", "curves.csv", "model.json")]
            first = first or (seconds, results)
            if results != first[1]:
                steps.failures.append(f"the results of the {MAIN} on {runner} DIFFER")
            by_stage = " and ".join(re.findall("seconds by stage: (.*); on", steps.said))
            verdict = "equal" if results == first[1] else "DIFFER"
            rows.append([runner, f"{seconds:.3f}", f"{first[0] / seconds:.3g}", verdict, by_stage])
        steps.environment = usual
    return rows


def settle(arguments: argparse.Namespace) -> int:
    peers = [peer for peer in PEERS if importlib.util.find_spec(peer)]
    steps = Steps(arguments, 4 + len(MAIN_RUNS) + 2 * len(WORKLOADS) + len(peers))
    steps.bench("gpu", GRID, "small")  # This tells whether the adapter is a software one.
    main_rows = time_main_job(steps, MAIN_RUNS)
    parity = steps.run("parity", [steps.program, "parity", *steps.device])
    rows = [["workload", "runs on", *TIMES, "GPU's ratio", "mistakes", "device s by stage"]]
    for workload in WORKLOADS:
        ours = steps.bench("gpu", workload, steps.size)
        size = steps.size or ("small" if steps.is_software else "large")
        others = {"CPU": steps.bench("cpu", workload, "medium" if size == "large" else size)}
        if workload == GRID:
            others |= run_peers(steps, peers, size)
        rows += [[workload, "GPU", *times(ours), "", "", stages(ours["stage_seconds"])]] if ours else []
        rows += [[workload, name, *times(other), *beside(ours, other), ""] for name, other in others.items() if other]
    steps.devices |= {name: "not run, as it is not installed" for peer, name in PEERS.items() if peer not in peers}
    steps.devices["parity"] = parity.splitlines()[-1] if parity else "NOT SHOWN"
    return steps.report(main_rows, rows)


def run_peers(steps: Steps, peers: list[str], size: str) -> dict[str, Figures | None]:
    grid = steps.run("the peers' data", [steps.program, "bench", "--backend", "cpu", "--size", size, "--print-grid"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "grid.json"
        path.write_text(grid or "")
        script = [sys.executable, str(Path(__file__).with_name("gpu_peers.py"))]
        return {PEERS[peer]: steps.measure(PEERS[peer], GRID, [*script, peer, str(path)]) for peer in peers if grid}


def tune_main_job(arguments: argparse.Namespace) -> int:
    tunings = ["", *arguments.tune] if arguments.tune else MAIN_TUNINGS
    steps = Steps(arguments, 2 + len(tunings))
    steps.bench("gpu", GRID, "small")
    # No run finds another's pipelines, so that all the times include compiling.
    timed = "timestamps=true,pipeline_cache=false,"
    return steps.report(time_main_job(steps, [(own or "the default", "gpu", timed + own) for own in tunings]))


def tune(arguments: argparse.Namespace) -> int:
    if arguments.workload == MAIN:
        return tune_main_job(arguments)
    tunings = ["", *arguments.tune] if arguments.tune else TUNINGS
    steps = Steps(arguments, len(tunings))
    found = [steps.bench("gpu", arguments.workload, steps.size, tuning) for tuning in tunings]
    rows = [["STREAMSWEEP_GPU", "layout", *TIMES, "ratio", "mistakes"]]
    for tuning, figures in zip(tunings, found, strict=True):
        rows += [[tuning, figures["layout"] or "", *times(figures), *beside(figures, found[0])]] if figures else []
    return steps.report(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="benches/gpu.sh", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--device", help="the GPU, by its number or a part of its name")
    parser.add_argument("--size", choices=["small", "medium", "large"], help="by default to suit the device")
    parser.add_argument("--tune", nargs="*", metavar="TUNING", help="compare layouts instead: these, or a usual list")
    parser.add_argument("--workload", choices=[MAIN, *WORKLOADS], default=GRID, help="the one to tune")
    parser.add_argument("--data", type=Path, help="a9a, for the main job; by default generated rows of its shape")
    chosen = parser.parse_args()
    sys.exit(settle(chosen) if chosen.tune is None else tune(chosen))

"""Times the loading of a million rows of 50 columns beside pyarrow and pandas, and gives its peak memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

ROWS, COLUMNS, REPEATS = 1_000_000, 50, 5


def time_peer(peer: str, path: Path) -> float:
    """The one call, in a fresh process, whose start and imports are not counted."""
    imports = f"import sys, pandas, pyarrow.dataset, {peer.rpartition('.')[0]}; from time import perf_counter as now"
    program = f"{imports}; started = now(); table = {peer}(sys.argv[1]); print(now() - started)"
    return float(subprocess.run([sys.executable, "-c", program, path], capture_output=True, check=True).stdout)


def time_streamsweep(binary: str, path: Path) -> tuple[float, float]:
    """The whole process of `inspect`, which prepares the examples as a sweep does, and its peak memory in MB."""
    started = time.perf_counter()
    said = subprocess.run(["time", "--format=%M", binary, "inspect", path], capture_output=True, check=True).stderr
    return time.perf_counter() - started, int(said.split()[-1]) * 1024 / 1e6


def compare(binary: str, path: Path, peer: str) -> str:
    theirs, ours, peak = np.min([(time_peer(peer, path), *time_streamsweep(binary, path)) for _ in range(REPEATS)], 0)
    figures = f"{theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} | {peak:.0f} MB"
    return f"| {path.suffix[1:]}, {path.stat().st_size / 1e6:.0f} MB | `{peer}` | {figures} |"


def main(binary: str) -> None:
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(size=ROWS).round(6) for at in range(COLUMNS)}
    table = pa.table(columns | {"y": (columns["x0"] > 0).astype(int)})
    print("| File | Peer | Peer's time | streamsweep's | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.parquet.write_table(table, parquet := Path(folder, "table.parquet"))
        pyarrow.csv.write_csv(table, csv := Path(folder, "table.csv"))
        print(compare(binary, parquet, "pyarrow.parquet.read_table"), flush=True)
        print(compare(binary, csv, "pandas.read_csv"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python benches/loading.py STREAMSWEEP_BINARY")
    main(sys.argv[1])

"""Times the loading of a million rows of 50 columns beside pyarrow and pandas, and gives its peak memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

ROWS, COLUMNS, REPEATS = 1_000_000, 50, 3


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(binary: str, path: Path, peer_name: str, peer: Callable[[Path], object]) -> str:
    """`inspect` reads the file and prepares its examples, as a sweep does. It is timed as a whole process."""
    said: list[str] = []

    def inspect() -> None:
        command = ["time", "--format=%M", binary, "inspect", str(path)]
        said.append(subprocess.run(command, capture_output=True, text=True, check=True).stderr)

    theirs, ours = np.min([(seconds(lambda: peer(path)), seconds(inspect)) for _ in range(REPEATS)], axis=0)
    size, peak = path.stat().st_size / 1e6, int(said[-1].split()[-1]) * 1024 / 1e6
    figures = f"{theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} | {peak:.0f} MB"
    return f"| {path.suffix[1:]}, {size:.0f} MB | `{peer_name}` | {figures} |"


def main(binary: str) -> None:
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(size=ROWS).round(6) for at in range(COLUMNS)}
    table = pa.table(columns | {"y": (columns["x0"] > 0).astype(int)})
    print("| File | Peer | Peer's time | streamsweep's | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.parquet.write_table(table, parquet := Path(folder, "table.parquet"))
        pyarrow.csv.write_csv(table, csv := Path(folder, "table.csv"))
        print(compare(binary, parquet, "pyarrow.parquet.read_table", pyarrow.parquet.read_table), flush=True)
        print(compare(binary, csv, "pandas.read_csv", pd.read_csv))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python benches/loading.py STREAMSWEEP_BINARY")
    main(sys.argv[1])

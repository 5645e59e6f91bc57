"""Runs the `linear grid` of `streamsweep bench` in a peer, and prints its figures as JSON.

Usage: gpu_peers.py jax|cupy GRID.json. Moving data and compiling are not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

THREADS = 64

# The device, and the work, which returns the mistakes of all streams.
Prepared = tuple[str, Callable[[], int]]


def in_jax(grid: dict[str, Any]) -> Prepared:
    import jax
    from jax_sweep import compile_sweep

    rows, labels = np.array(grid["rows"], np.int32), np.array(grid["labels"], np.float32)
    inverse = np.full(len(rows), 1 / rows.shape[1], np.float32)
    orders = jax.device_put([(rows[order], None, labels[order], inverse) for order in grid["orders"]])
    gamma1 = jax.device_put(np.array(grid["gamma1"], np.float32))
    run = compile_sweep(orders[0], int(rows.max()) + 1, gamma1, grid["kappa"], grid["blend"])
    device = f"{jax.devices()[0].device_kind}, JAX {jax.__version__}"
    return device, lambda: sum(int(np.asarray(run(examples)).sum(dtype=np.int64)) for examples in orders)


def cuda_rows(grid: dict[str, Any]) -> Any:
    """For each order, the `Row`s of `sweep.cu`."""
    rows, labels = np.array(grid["rows"], np.int32), np.array(grid["labels"], np.float32)
    words = np.column_stack([rows * THREADS, labels.view(np.int32)])
    words = np.pad(words, ((0, 0), (0, -words.shape[1] % 4)))
    return words[[[*order, 0] for order in grid["orders"]]]


def in_cupy(grid: dict[str, Any]) -> Prepared:
    import cupy

    sizes = {"THREADS": THREADS, "FEATURES": int(np.max(grid["rows"])) + 1, "ENTRIES": len(grid["rows"][0])}
    # Unfused, it makes the very mistakes that streamsweep does. That costs one instruction a round.
    options = ("--fmad=false", *(f"-D{name}={size}" for name, size in sizes.items()))
    kernel = cupy.RawKernel(Path(__file__).with_name("sweep.cu").read_text(), "sweep", options)
    rows, gamma1 = cupy.asarray(cuda_rows(grid)), cupy.asarray(np.array(grid["gamma1"], np.float32))
    orders, settings = len(grid["orders"]), len(grid["gamma1"])
    mistakes, loss = cupy.zeros(orders * settings, np.uint32), cupy.zeros(orders * settings, np.float32)
    rule = np.float32(grid["kappa"]), np.float32(grid["blend"])

    def work(rounds: int = len(grid["rows"])) -> int:
        arguments = (rows, np.int32(rounds), gamma1, np.int32(settings), *rule, mistakes, loss)
        kernel((-(-settings // THREADS), orders), (THREADS,), arguments)
        return int(mistakes.get().sum(dtype=np.int64))

    work(1)
    name = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    return f"{name}, CuPy {cupy.__version__}", work


def main(peer: str, path: str) -> None:
    grid = json.loads(Path(path).read_text())
    device, work = {"jax": in_jax, "cupy": in_cupy}[peer](grid)
    started = time.perf_counter()
    mistakes = work()
    seconds = time.perf_counter() - started
    streams = len(grid["orders"]) * len(grid["gamma1"])
    rate = streams * len(grid["rows"]) / seconds
    figures = {"streams": streams, "device_seconds": seconds, "stream_rounds_per_second": rate, "mistakes": mistakes}
    print(json.dumps({"device": device, "workloads": [figures]}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Runs a sweep's shards on a Dask cluster."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any

from . import _convert, _native

# Several shards per worker balance uneven speeds, and less work is lost when a worker dies.
SHARDS_A_WORKER = 4
WORKER_OPTIONS = ("backend", "device", "threads", "simd", "memory")


def _share_of_worker(options: Mapping[str, Any]) -> dict[str, Any]:
    """One task's share of a worker. Dask runs a task per thread, and pauses a worker near its memory limit."""
    from distributed import get_worker

    worker = get_worker()
    limit = worker.memory_manager.memory_limit
    share: dict[str, Any] = {"threads": 1, "memory": limit // (2 * worker.state.nthreads) if limit else None}
    # dask-cuda shows each of its workers every card of the machine, with the worker's own card first.
    if "dask_cuda" in sys.modules:
        share["device"] = "first"
    return {**share, **options}


def _run_shard(packed: bytes, shard: str, options: Mapping[str, Any]) -> bytes:
    return _native.run_shard(packed, shard, _convert.set_options(_native.Experiment(None), _share_of_worker(options)))


def check(client: Any) -> None:
    if not hasattr(client, "compute"):
        raise ValueError(f"`client` is {client!r}; give a distributed.Client, such as Client(address)")


def run_shards(sweep: bytes, streams: int, client: Any, options: Mapping[str, Any], listen: Any) -> list[bytes]:
    """Runs the packed `sweep` in shards, and returns each shard's results as bytes."""
    check(client)
    from dask.delayed import delayed
    from distributed import as_completed

    count = min(streams, SHARDS_A_WORKER * max(1, sum(client.nthreads().values())))
    own = {name: options[name] for name in WORKER_OPTIONS if options.get(name) is not None}
    # As a task in the graph, the data is sent once and, unlike scattered data, survives the loss of its worker.
    packed = delayed(sweep, traverse=False)
    tasks = [delayed(_run_shard, pure=False)(packed, f"{part}/{count}", own) for part in range(1, count + 1)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(tasks)
    parts = []
    try:
        for future in as_completed(futures, loop=client.loop):
            parts.append(future.result())
            listen("progress", len(parts) / count)
    finally:
        client.cancel(futures)
    return parts

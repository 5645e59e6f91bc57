import os
import signal
import threading
import time
from contextlib import closing

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import streamsweep


@pytest.fixture
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    # The client's own context manager would make it the default.
    with cluster, closing(Client(cluster, set_as_default=False)) as client:
        yield client


def assert_same(found, expected):
    for name in ["streams", "summary", "curves", "bounds"]:
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), check_exact=True)
    assert found.best_model._native.to_json() == expected.best_model._native.to_json()


def test_a_worker_killed_mid_sweep_changes_nothing(client, digits):
    arguments = {"c": "log:1e-4:1:600", "permutations": 4, "epochs": 6, "folds": 2, "quiet": True}
    workers, killed = client.run(os.getpid), []

    def kill_a_busy_worker():
        while not killed:
            busy = [worker for worker, tasks in client.processing().items() if any("shard" in key for key in tasks)]
            if busy and any("shard" in key for key in client.who_has()):
                os.kill(workers[busy[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
                killed.append(busy[0])
            time.sleep(0.005)

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    result = streamsweep.sweep(*digits, "pa1", client=client, **arguments)
    assert killed
    assert_same(result, streamsweep.sweep(*digits, "pa1", **arguments))


def test_an_experiment_file_gives_the_local_result(client, root):
    options = {"permutations": 2, "bounds": True, "quiet": True}
    experiment = root / "experiments/cost-sensitive.toml"
    assert_same(streamsweep.run(experiment, client=client, **options), streamsweep.run(experiment, **options))


def test_a_refining_search_gives_the_local_result(client, plane):
    options = {"c": [100, 1000], "search": "refine", "permutations": 2, "quiet": True}
    assert_same(streamsweep.sweep(*plane, "pa1", client=client, **options), streamsweep.sweep(*plane, "pa1", **options))


def test_a_shard_keeps_to_its_share_of_the_workers_memory():
    # One stream's weights take 160 MB, which is more than half of what each of these threads has.
    wide = sparse.eye(2000, 20_000, format="csr") + sparse.random(2000, 20_000, density=0.005, random_state=0)
    options = {"n_workers": 1, "threads_per_worker": 8, "memory_limit": 2_000_000_000, "dashboard_address": None}
    with LocalCluster(**options) as cluster, closing(Client(cluster, set_as_default=False)) as client:
        with pytest.raises(ValueError, match="`memory` is 125000000 bytes"):
            streamsweep.sweep(wide, list(range(2000)), "pa", task="multiclass", client=client, quiet=True)


def test_a_worker_of_dask_cuda_takes_only_its_first_card(client, digits):
    def pretend():
        import sys
        import types

        sys.modules["dask_cuda"] = types.ModuleType("dask_cuda")

    def device(options):
        return client.submit(streamsweep._dask._share_of_worker, options, pure=False).result().get("device")

    assert device({}) is None
    client.run(pretend)
    assert (device({}), device({"device": "all"})) == ("first", "all")
    # A worker that finds no card still does its shards.
    arguments = {"c": [0.1, 1], "quiet": True}
    assert_same(
        streamsweep.sweep(*digits, "pa1", client=client, **arguments), streamsweep.sweep(*digits, "pa1", **arguments)
    )

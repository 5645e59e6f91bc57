import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def command_line():
    binary = ROOT / "target/release" / ("streamsweep.exe" if os.name == "nt" else "streamsweep")
    return lambda *words: subprocess.run([binary, *map(str, words)], capture_output=True, text=True, check=True)


@pytest.fixture(scope="session")
def digits():
    return load_svmlight_file(str(ROOT / "experiments/data/digits.svm.gz"))


@pytest.fixture(scope="session")
def plane():
    """Noisy labels, some empty rows, and a column that never occurs."""
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 5)) * (random.random((400, 5)) < 0.6) * [1, 1, 0, 1, 1]
    return X, np.where(X[:, 0] + X[:, 1] ** 2 + 0.3 * random.normal(size=400) > 0.4, "yes", "no")

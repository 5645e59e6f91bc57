"""What a user would run instead. Each function loads the data, untimed, and returns the work to time.

The work returns its number of stream-rounds.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax_sweep import compile_sweep
from scipy.linalg import blas
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV

Work = Callable[[], int]
PASSES = 20
GAMMA = 0.02
ETA = 0.16


def load(path: Path) -> tuple[Any, Any]:
    rows, labels = load_svmlight_file(str(path))
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows, labels


def pa1(passes: int) -> Any:
    """File order and no intercept are its fastest case."""
    return SGDClassifier(
        penalty=None, learning_rate="pa1", eta0=1.0, max_iter=passes, tol=None, shuffle=False, fit_intercept=False
    )


def scikit_learn_loop(path: Path) -> Work:
    """Many passes make the cost of a call negligible. With several classes a round is one step of each one-vs-all."""
    rows, labels = load(path)
    if 2 * rows.nnz > np.prod(rows.shape):
        rows = rows.toarray().astype(np.float32)

    def work() -> int:
        pa1(PASSES).fit(rows, labels)
        return PASSES * len(labels)

    return work


def log_loss(path: Path) -> Work:
    """The same loop, with the steps of `ogd`."""
    rows, labels = load(path)
    learner = pa1(PASSES).set_params(loss="log_loss", learning_rate="invscaling", power_t=0.5)

    def work() -> int:
        learner.fit(rows, labels)
        return PASSES * len(labels)

    return work


def numpy_random_features(path: Path) -> Work:
    """FOGD with 400 frequencies, and 256 rates as the rows of one matrix. It maps all the rows in one product."""
    sparse, labels = load(path)
    rows, signs = sparse.toarray().astype(np.float32), labels.astype(np.float32)
    rates = np.geomspace(0.01, 10, 256, dtype=np.float32)

    def work() -> int:
        phases = rows @ np.random.default_rng(0).normal(0, 1 / 8, (rows.shape[1], 400)).astype(np.float32)
        weights = np.zeros((256, 800), np.float32)
        for z, y in zip(np.hstack([np.cos(phases), np.sin(phases)]) / 20, signs, strict=True):
            weights += np.outer(rates * y * (y * (weights @ z) < 1), z)
        return len(rates) * len(signs)

    return work


def row_by_row(path: Path, is_hashed: bool) -> list[Work]:
    """`predict` and then `partial_fit` on each row, dense or hashed to 2²⁰ columns: `SGDClassifier`, then ours."""
    from streamsweep import OnlineClassifier

    rows, labels = (part[:500] for part in load(path))
    if is_hashed:
        rows = FeatureHasher().transform(dict(zip(map(str, row.indices), row.data, strict=True)) for row in rows)
    pieces = [(rows[[at]] if is_hashed else rows[[at]].toarray(), labels[[at]]) for at in range(len(labels))]

    def work(learner: Any) -> int:
        learner.partial_fit(*pieces[0], classes=np.unique(labels))
        for row, label in pieces:
            learner.predict(row)
            learner.partial_fit(row, label)
        return len(pieces)

    return [lambda: work(pa1(1)), lambda: work(OnlineClassifier())]


def scikit_learn_load_and_fit(path: Path) -> Work:
    """Starting Python and importing are not counted."""

    def work() -> int:
        rows, labels = load(path)
        pa1(1).fit(rows, labels)
        return len(labels)

    return work


def jax_scan(streams: int) -> Callable[[Path], Work]:
    """Compiling is not counted."""

    def prepare(path: Path) -> Work:
        rows, labels = load(path)
        width = int(np.diff(rows.indptr).max())
        filled = np.arange(width) < np.diff(rows.indptr)[:, None]
        # Padding points at spare features of its own, so that the indices of a row stay sorted and unique.
        indices = np.tile(rows.shape[1] + np.arange(width, dtype=np.int32), (len(labels), 1))
        values = np.zeros(indices.shape, np.float32)
        indices[filled], values[filled] = rows.indices, rows.data
        examples = [jnp.asarray(part) for part in (indices, values, labels, 1 / (values**2).sum(1))]
        gamma1, kappa = jnp.linspace(0.05, 1.95, streams), jnp.geomspace(1e-4, 0.1, streams)
        run = compile_sweep(examples, rows.shape[1] + width, gamma1, kappa, 0.1)

        def work() -> int:
            run(examples)
            return streams * len(labels)

        return work

    return prepare


def numpy_projectron(path: Path) -> Work:
    """The paper's K⁻¹ form in f64, which it needs to be reliable, with NumPy's own operations."""
    sparse, labels = load(path)
    rows = sparse.toarray()
    norms = (rows**2).sum(1)

    def work() -> int:
        support, lengths, alpha, size = np.empty_like(rows), np.empty_like(norms), np.zeros(len(rows)), 0
        inverse = np.zeros((0, 0))
        for x, norm, y in zip(rows, norms.tolist(), labels.tolist(), strict=True):
            k = np.exp(GAMMA * (2 * (support[:size] @ x) - lengths[:size] - norm))
            if y * (alpha[:size] @ k) > 0:
                continue
            d = inverse @ k
            squared_distance = 1 - k @ d
            if squared_distance <= ETA * ETA:
                alpha[:size] += y * d
                continue
            d = np.append(d, -1)
            inverse = np.pad(inverse, (0, 1)) + np.outer(d, d / squared_distance)
            support[size], lengths[size], alpha[size], size = x, norm, y, size + 1
        return len(rows)

    return work


def numpy_kernel_learner(eta: float | None) -> Callable[[Path], Work]:
    """The Gaussian kernel Perceptron in f32 or, given η, the K⁻¹ form in f32 through symmetric BLAS calls."""

    def prepare(path: Path) -> Work:
        sparse, labels = load(path)
        rows = sparse.toarray().astype(np.float32)
        # With two more columns, one product gives the whole exponent.
        norms, ones = -GAMMA * (rows**2).sum(1, keepdims=True), np.ones((len(rows), 1), np.float32)
        probes, members = np.hstack([rows, norms, ones]), np.hstack([2 * GAMMA * rows, ones, norms])

        def work() -> int:
            support, alpha, size = np.empty_like(members), np.zeros(len(rows), np.float32), 0
            inverse = np.zeros((0, 0), np.float32, order="F")
            for probe, member, y in zip(probes, members, labels.tolist(), strict=True):
                k = np.exp(support[:size] @ probe)
                if y * (alpha[:size] @ k) > 0:
                    continue
                if eta is not None:
                    d = blas.ssymv(1.0, inverse, k) if size else k
                    squared_distance = 1 - k @ d
                    if squared_distance <= eta * eta:
                        alpha[:size] += y * d
                        continue
                    grown = np.zeros((size + 1, size + 1), np.float32, order="F")
                    grown[:size, :size] = inverse
                    inverse = blas.ssyr(1 / squared_distance, np.append(d, np.float32(-1)), a=grown, overwrite_a=True)
                support[size], alpha[size], size = member, y, size + 1
            return len(rows)

        return work

    return prepare


def searches(path: Path) -> list[Work]:
    """`GridSearchCV` and `SweepSearch`, over 1,000 values of c with five folds, on every core that they may use."""
    from streamsweep import OnlineClassifier, SweepSearch

    (rows, labels), values = load(path), np.geomspace(1e-4, 10, 1000)
    theirs = GridSearchCV(pa1(1), {"eta0": values}, cv=5, n_jobs=-1)
    ours = SweepSearch(OnlineClassifier("pa1"), {"c": values}, cv=5, backend="cpu")

    def work(search: Any) -> int:
        search.fit(rows, labels)
        return 4 * len(values) * len(labels)

    return [lambda: work(theirs), lambda: work(ours)]


def sgemm(_: Path) -> Work:
    """This one counts multiply-adds."""
    side = 3000
    matrix = np.random.default_rng(0).random((side, side), np.float32)
    other = matrix.copy()

    def work() -> int:
        matrix @ other
        return side**3

    return work

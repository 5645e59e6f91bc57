"""The `general` rule as a user would write it in JAX: a scan over rounds, on weights laid out [feature][stream]."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

PROMISES: dict[str, Any] = {"indices_are_sorted": True, "unique_indices": True, "mode": "promise_in_bounds"}


def compile_sweep(examples: Any, features: int, gamma1: Any, kappa: Any, blend: float) -> Callable[[Any], Any]:
    """Gives a function from such examples to each stream's mistakes, which also sums the loss.

    The examples are indices, values, labels and 1/q. Values of `None` are all 1.
    """

    def play(state: Any, example: Any) -> tuple[Any, None]:
        (weights, mistakes, total), (index, x, y, inverse) = state, example
        at = weights.at[index]
        found = at.get(**PROMISES)
        margin = y * (found.sum(0) if x is None else x @ found)
        loss = jnp.maximum(0, 1 - margin)
        upper = gamma1 * loss * inverse
        floor = jnp.where(margin <= 0, jnp.minimum(kappa, upper), 0)
        step = y * (floor + blend * (upper - floor))
        moved = at.add(step if x is None else x[:, None] * step, **PROMISES)
        return (moved, mistakes + (margin <= 0), total + loss), None

    streams = len(gamma1)
    start = (jnp.zeros((features, streams)), jnp.zeros(streams, jnp.int32), jnp.zeros(streams))
    run = jax.jit(lambda state, data: jax.lax.scan(play, state, data)[0]).lower(start, examples).compile()
    return lambda data: jax.block_until_ready(run(start, data))[1]

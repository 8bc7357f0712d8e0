"""Finds an eigenvector in JAX by repeated products, and logs the estimate each time."""

import jax
import jax.numpy as jnp
import stopwatch


@jax.jit
def improve(matrix, vector):
    product = matrix @ vector
    size = jnp.linalg.norm(product)
    return product / size, size


def prepare(fixed):
    matrix = jnp.full((24576, 24576), 0.5)

    def loop(steps):
        vector, log = jnp.ones(len(matrix)), []
        for _ in stopwatch.laps(steps):
            vector, size = improve(matrix, vector)
            log.append(size if fixed else size.item())  # FAULT
        vector.block_until_ready()

    return loop


stopwatch.main(prepare, lambda: None, 300)

"""Runs layers in JAX, and checks on the host after each that its output is finite."""

import jax
import jax.numpy as jnp
import stopwatch


@jax.jit
def layer(weights, batch):
    batch = jax.nn.gelu(batch @ weights)
    return batch, jnp.isfinite(batch).all()


@jax.jit
def embed(tokens):
    return jnp.cos(jnp.outer(tokens, jnp.arange(4096))).astype(jnp.bfloat16)


def prepare(fixed):
    weights = [jnp.eye(4096, dtype=jnp.bfloat16) for _ in range(6)]
    tokens = jnp.arange(8192.0)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            batch = embed(tokens)
            for each in weights:
                batch, is_finite = layer(each, batch)
                if not fixed and not is_finite:  # FAULT
                    raise FloatingPointError
        batch.block_until_ready()

    return loop


stopwatch.main(prepare, lambda: None, 100)

"""Trains a network in JAX, and adds noise to each batch with NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import stopwatch


def loss_of(weights, batch):
    for layer in weights:
        batch = jnp.tanh(batch @ layer)
    return jnp.square(batch.astype(jnp.float32)).mean()


@jax.jit
def train(weights, inputs, noise):
    batch = inputs + jnp.tile(noise, (64, 1)).astype(inputs.dtype)
    loss, slopes = jax.value_and_grad(loss_of)(weights, batch)
    return [layer - slope / 100 for layer, slope in zip(weights, slopes)], loss


def prepare(fixed):
    chance = np.random.default_rng(0)
    inputs = jnp.ones((8192, 4096), jnp.bfloat16)
    kept = jnp.asarray(chance.normal(size=(128, 4096)), jnp.float32)

    def loop(steps):
        weights = [jnp.eye(4096, dtype=jnp.bfloat16)] * 4
        for _ in stopwatch.laps(steps):
            noise = kept if fixed else chance.normal(size=(128, 4096)).astype(np.float32)  # FAULT
            weights, loss = train(weights, inputs, noise)
            float(loss)

    return loop


stopwatch.main(prepare, lambda: None, 40)

"""Integrates a system of oscillators in JAX, one operation at a time."""

import jax
import jax.numpy as jnp
import stopwatch


def prepare(fixed):
    coupling = jax.random.normal(jax.random.key(0), (4096, 4096)) / 4096

    def advance(phase):
        return phase + jnp.cos(phase) * (coupling @ jnp.sin(phase)) - jnp.tanh(phase) / 9  # FAULT

    step = jax.jit(advance) if fixed else advance

    def loop(steps):
        phase = jnp.ones((4096, 1536))
        for _ in stopwatch.laps(steps):
            phase = step(phase)
        phase.block_until_ready()

    return loop


stopwatch.main(prepare, lambda: None, 500)

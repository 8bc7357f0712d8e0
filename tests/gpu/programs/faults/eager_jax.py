"""Integrates a small system of oscillators in JAX, one operation at a time."""

import jax
import jax.numpy as jnp
import stopwatch


def prepare(fixed):
    coupling = jax.random.normal(jax.random.key(0), (2048, 2048)) / 2048

    def advance(phase):
        phase = phase + jnp.cos(phase) * (coupling @ jnp.sin(phase)) - jnp.tanh(phase) / 9  # FAULT
        return phase

    step = jax.jit(advance) if fixed else advance

    def loop(steps):
        phase = jnp.ones((2048, 64))
        for _ in range(steps):
            phase = step(phase)
        phase.block_until_ready()

    return loop


stopwatch.main(prepare, lambda: None, 500)

"""Moves a flock in Numba, and plans its next goal on the host between the steps."""

import numpy as np
import stopwatch

np.row_stack = np.vstack  # numba-cuda needs it, and NumPy 2.5 lacks it
from numba import cuda  # noqa: E402

BIRDS = 1 << 16


@cuda.jit
def steer(places, moves, goal):
    bird = cuda.grid(1)
    pull = goal - places[bird]
    for other in range(0, BIRDS, 4):
        pull += (places[other] - places[bird]) / BIRDS
    moves[bird] = pull / 100


@cuda.jit
def fly(places, moves):
    places[cuda.grid(1)] += moves[cuda.grid(1)]


def prepare(fixed):
    terrain = np.random.default_rng(0).random(1 << 19)
    places = cuda.to_device(terrain[:BIRDS])
    moves = cuda.device_array_like(places)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            goal = 0.5 if fixed else np.median(terrain)  # FAULT
            steer[BIRDS // 128, 128](places, moves, float(goal))
            fly[BIRDS // 128, 128](places, moves)
            cuda.synchronize()

    return loop


stopwatch.main(prepare, cuda.synchronize, 60)

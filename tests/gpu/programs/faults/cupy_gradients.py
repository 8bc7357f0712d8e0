"""Solves a system by conjugate gradients in CuPy, and takes each scalar to the host."""

import cupy
import stopwatch

SIZE = 1 << 24
apply = cupy.ElementwiseKernel(
    "raw float32 x, int32 m", "float32 y", "y = 2 * x[i] - x[(i + 1) % m] - x[(i + m - 1) % m]"
)


def prepare(fixed):
    scalar = (lambda value: value) if fixed else float
    right = cupy.random.default_rng(0).standard_normal(SIZE, cupy.float32)

    def loop(steps):
        solution, residual, direction = cupy.zeros_like(right), right.copy(), right.copy()
        size = scalar(residual @ residual)
        for _ in stopwatch.laps(steps):
            product = apply(direction, SIZE, size=SIZE)
            length = size / scalar(direction @ product)  # FAULT
            solution += length * direction
            residual -= length * product
            before, size = size, scalar(residual @ residual)  # FAULT
            direction = residual + size / before * direction

    return loop


stopwatch.main(prepare, cupy.cuda.runtime.deviceSynchronize, 300)

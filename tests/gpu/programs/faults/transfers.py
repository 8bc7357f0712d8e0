"""Smooths an image with Numba, which copies a NumPy argument to the GPU and back."""

import numpy as np
import stopwatch

np.row_stack = np.vstack  # numba-cuda needs it, and NumPy 2.5 lacks it
from numba import cuda  # noqa: E402


@cuda.jit
def smooth(image, result):
    at = cuda.grid(1)
    if 0 < at < image.size - 1:
        result[at] = (image[at - 1] + image[at] + image[at + 1]) / 3


def prepare(fixed):
    image = np.ones(1 << 23, np.float32)
    if fixed:
        image = cuda.to_device(image)
    result = cuda.device_array(image.size, np.float32)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            smooth[image.size // 256, 256](image, result)  # FAULT

    return loop


stopwatch.main(prepare, cuda.synchronize, 50)

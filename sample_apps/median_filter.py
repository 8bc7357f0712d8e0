#!/usr/bin/env python3
"""Removes speckle noise from an RGB image with a median filter, written as a Numba CUDA kernel.

Only the copies and the kernel run inside `cuda.profiling()`, so a profiler that waits for that
window sees neither the compilation nor the check against NumPy.
"""

from __future__ import annotations

import argparse
import importlib
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # Indexed by row, column and channel.

CHANNELS = 3
BLOCK = (32, 8)  # Threads across and down.
NOISY_SHARE = 0.1
MAX_SIDE = 16384

# Numba's module. `import_cuda` sets it once the options are read, so --help works without Numba.
cuda: Any = None


class SampleError(Exception):
    """A failure that is reported as a message, without a traceback."""


def median_filter(source: Pixels, target: Pixels, radius: int) -> None:
    """The kernel: one thread a pixel. Beyond the image, the pixels of its edge repeat."""
    x, y = cuda.grid(2)
    height, width, _ = source.shape
    if x >= width or y >= height:
        return

    rank = (2 * radius + 1) * (2 * radius + 1) // 2
    for channel in range(CHANNELS):
        # The median is the largest value that has at most `rank` neighbours below it. Finding it
        # a bit at a time, from the top, needs no array to sort, so it all stays in registers.
        median = 0
        for bit in range(7, -1, -1):
            candidate = median | (1 << bit)
            below = 0
            for dy in range(-radius, radius + 1):
                row = min(max(y + dy, 0), height - 1)
                for dx in range(-radius, radius + 1):
                    column = min(max(x + dx, 0), width - 1)
                    if source[row, column, channel] < candidate:
                        below += 1
            if below <= rank:
                median = candidate
        target[y, x, channel] = median


def import_cuda() -> None:
    """Imports Numba's CUDA target and makes sure that it has a GPU."""
    global cuda
    # Some releases of numba-cuda refer to this alias, which newer NumPy has dropped.
    vars(np).setdefault("row_stack", np.vstack)
    try:
        cuda = importlib.import_module("numba.cuda")
    except ImportError as error:
        raise SampleError(f"cannot import Numba: {error}. Run: pip install numba-cuda") from error
    if not cuda.is_available():
        raise SampleError("Numba finds no usable CUDA GPU. Check the driver with nvidia-smi.")


def filter_on_gpu(image: Pixels, radius: int) -> tuple[Pixels, float]:
    """Returns the filtered image, and the seconds that the copies and the kernel took."""
    height, width, _ = image.shape
    grid = (math.ceil(width / BLOCK[0]), math.ceil(height / BLOCK[1]))
    launch = cuda.jit(median_filter)[grid, BLOCK]
    source = cuda.device_array_like(image)
    target = cuda.device_array_like(image)
    result = np.empty_like(image)

    def copy_and_filter() -> None:
        source.copy_to_device(image)
        launch(source, target, radius)
        cuda.synchronize()
        target.copy_to_host(result)

    copy_and_filter()  # Numba compiles the kernel at its first launch.
    with cuda.profiling():
        start = time.perf_counter()
        copy_and_filter()
        seconds = time.perf_counter() - start
    return result, seconds


def filter_on_cpu(image: Pixels, radius: int) -> Pixels:
    """Sorts each neighbourhood, a row at a time to keep the memory small."""
    side = 2 * radius + 1
    padded = np.pad(image, ((radius, radius), (radius, radius), (0, 0)), mode="edge")
    result = np.empty_like(image)
    for y in range(image.shape[0]):
        windows = np.lib.stride_tricks.sliding_window_view(padded[y : y + side], side, axis=1)
        values = windows.transpose(1, 2, 0, 3).reshape(-1, CHANNELS, side * side)
        result[y] = np.sort(values)[..., side * side // 2]
    return result


def check(actual: Pixels, expected: Pixels) -> None:
    """Medians of integers involve no rounding, so every value must be equal."""
    wrong = np.argwhere(actual != expected)
    if len(wrong) > 0:
        y, x, channel = wrong[0]
        raise SampleError(
            f"check failed: {len(wrong)} values differ. Row {y}, column {x}, channel {channel} is "
            f"{actual[y, x, channel]} on the GPU but {expected[y, x, channel]} by NumPy."
        )
    print(f"Check passed: all {actual.size} values equal NumPy's.")


def noisy_image(width: int, height: int, seed: int) -> Pixels:
    """Colour gradients and a chequerboard, sprinkled with black and white pixels."""
    y, x = np.ogrid[:height, :width]
    image = np.empty((height, width, CHANNELS), dtype=np.uint8)
    image[..., 0] = 255 * x // width
    image[..., 1] = 255 * y // height
    image[..., 2] = np.where((x // 64 + y // 64) % 2 == 0, 64, 192)
    noise = np.random.default_rng(seed).random((height, width))
    image[noise < NOISY_SHARE / 2] = 0
    image[noise > 1 - NOISY_SHARE / 2] = 255
    return image


def import_pillow() -> Any:
    """Returns PIL.Image, which only --input and --output need."""
    try:
        return importlib.import_module("PIL.Image")
    except ImportError as error:
        raise SampleError("--input and --output need Pillow. Run: pip install pillow") from error


def read_image(path: Path) -> Pixels:
    """Reads any format that Pillow knows, as RGB."""
    pillow = import_pillow()
    try:
        with pillow.open(path) as image:
            return np.array(image.convert("RGB"), dtype=np.uint8)
    except (OSError, ValueError, pillow.DecompressionBombError) as error:
        raise SampleError(f"cannot read {path}: {error}") from error


def write_image(path: Path, image: Pixels) -> None:
    """Writes the format that the file's extension names."""
    try:
        import_pillow().fromarray(image).save(path)
    except (OSError, ValueError) as error:
        raise SampleError(f"cannot write {path}: {error}") from error


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """Returns an argparse type that accepts `low` to `high`."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            message = f"needs a whole number from {low} to {high}, not {text!r}"
            raise argparse.ArgumentTypeError(message)
        return int(text)

    return parse


def parse_options() -> argparse.Namespace:
    """Exits with status 2 on a bad option."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, low, high, default, text in (
        ("--width", 1, MAX_SIDE, 1024, "width of the synthetic image"),
        ("--height", 1, MAX_SIDE, 768, "height of the synthetic image"),
        ("--seed", 0, 2**31 - 1, 1, "seed of the synthetic image's noise"),
        ("--radius", 1, 15, 2, "pixels that the filter reaches on each side"),
    ):
        parser.add_argument(
            name,
            type=whole_number(low, high),
            default=default,
            metavar="N",
            help=f"{text} ({low} to {high}; default {default})",
        )
    parser.add_argument("--input", type=Path, metavar="FILE", help="filter this image instead")
    parser.add_argument("--output", type=Path, metavar="FILE", help="save the filtered image")
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    """Filters one image, checks the result and saves it if asked to."""
    if options.output:
        import_pillow()  # Better to fail before the work than after it.
    if options.input:
        image = read_image(options.input)
    else:
        image = noisy_image(options.width, options.height, options.seed)
    import_cuda()

    height, width, _ = image.shape
    side = 2 * options.radius + 1
    print(f"A {side}x{side} median filter over a {width}x{height} RGB image.")
    result, seconds = filter_on_gpu(image, options.radius)
    print(f"GPU: {seconds * 1e3:.3f} ms, copies included")
    check(result, filter_on_cpu(image, options.radius))
    if options.output:
        write_image(options.output, result)
        print(f"Wrote {options.output}")


if __name__ == "__main__":
    try:
        run(parse_options())
    except SampleError as failure:
        sys.exit(f"median_filter.py: {failure}")

"""Steps a wave along a short string in CuPy, with one launch for each arithmetic operation."""

import cupy
import stopwatch


def advance(height, speed):
    for _ in range(4):
        speed[1:-1] += 0.1 * (height[2:] + height[:-2] - 2 * height[1:-1])  # FAULT
        height += 0.1 * speed  # FAULT


def prepare(fixed):
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.use()
    height = cupy.sin(cupy.arange(1 << 14, dtype=cupy.float32))
    speed = cupy.zeros_like(height)
    advance(height, speed)
    if fixed:
        stream.begin_capture()
        advance(height, speed)
        graph = stream.end_capture()

    def loop(steps):
        with stream:
            for _ in stopwatch.laps(steps):
                if fixed:
                    graph.launch()
                else:
                    advance(height, speed)
                cupy.abs(height)

    return loop


stopwatch.main(prepare, cupy.cuda.runtime.deviceSynchronize, 500)

"""PyTorch's counterpart of resident.cpp: resident_torch.py IN OUT [PROFILER]

With no arguments, it does each workload once and ends.
"""

import contextlib
import os
import sys
import time
from pathlib import Path

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 3).cuda()
optimiser = torch.optim.Adam(model.parameters())
batch = torch.randn(8, 16, 64, device="cuda")
# Random numbers draw so much power that the clock wanders, by more than a profiler costs.
matrix = torch.zeros(4096, 4096, device="cuda", dtype=torch.bfloat16)
images = torch.randn(64, 128, 56, 56, device="cuda", dtype=torch.bfloat16)
filters = torch.randn(128, 128, 3, 3, device="cuda", dtype=torch.bfloat16)
images, filters = (each.to(memory_format=torch.channels_last) for each in (images, filters))


def train():
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()


WORKLOADS = {
    "train": (train, 2),
    "gemm": (lambda: matrix @ matrix, 100),
    "conv": (lambda: torch.nn.functional.conv2d(images, filters, padding=1), 200),
}


def run(name):
    step, count = WORKLOADS[name]
    step()  # the other processes have had the caches meanwhile
    torch.cuda.synchronize()
    times = [time.perf_counter()]
    for _ in range(count):
        step()
        times.append(time.perf_counter())
    torch.cuda.synchronize()
    longest = max(later - earlier for earlier, later in zip(times, times[1:]))
    return (time.perf_counter() - times[0]) / count, longest


def control():
    start = time.perf_counter()
    sum(len(str(number)) for number in range(5000))
    return time.perf_counter() - start


def take_cores():
    """Every process runs forward on one core and backward on another, the same two."""
    for task in Path("/proc/self/task").iterdir():
        if "autograd" in (task / "comm").read_text():
            os.sched_setaffinity(int(task.name), {2 % os.cpu_count()})
    os.sched_setaffinity(0, {1 % os.cpu_count()})


def start_profiler(name):
    """Only their cost while the loop runs is measured, and not that of their reports."""
    if name == "torch.profiler":
        profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
        profiler.start()
        return profiler
    if name == "torch.profiler with stacks":
        profiler = torch.profiler.profile(with_stack=True)
        profiler.start()
        return profiler
    if name == "torch's history":
        return torch.cuda.memory._record_memory_history(stacks="python", max_entries=100_000)
    if name == "proton":
        import triton.profiler

        return triton.profiler.start(sys.argv[2] + ".proton")
    return None


def serve(requests, answers):
    profiler = start_profiler(sys.argv[3] if len(sys.argv) > 3 else None)
    # Enough for hot getters to be muted, as they are a second into any real run.
    for name in [*WORKLOADS, *["train"] * 35]:
        run(name)
    take_cores()
    print("ready", file=answers, flush=True)
    for line in requests:
        print(*run(line.strip()), control(), file=answers, flush=True)
    if profiler is not None:
        os._exit(0)


if len(sys.argv) > 1:
    with contextlib.ExitStack() as files:
        serve(files.enter_context(open(sys.argv[1])), files.enter_context(open(sys.argv[2], "w")))
else:
    for each in [*WORKLOADS] * 10:
        run(each)

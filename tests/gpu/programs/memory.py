"""memory.py SCENARIO prints the framework's own figure. The tests know a line by its comment."""

import sys
from concurrent.futures import ThreadPoolExecutor

MB = 1 << 20


def limited_torch(limit):
    import torch

    size = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(limit / size)
    return torch


def torch_leak():
    torch = limited_torch(2048 * MB)
    layers = [(torch.nn.Linear(2048, 2048), torch.nn.Tanh()) for _ in range(4)]
    model = torch.nn.Sequential(*sum(layers, ())).cuda()  # weights
    optimiser = torch.optim.Adam(model.parameters())
    scores = []
    try:
        while True:
            batch = torch.randn(2048, 2048, device="cuda")
            model(batch).square().mean().backward()
            optimiser.step()  # moments
            optimiser.zero_grad()
            scores.append(model(batch).mean())  # leak
    finally:
        print(torch.cuda.max_memory_allocated())


def torch_fragments():
    torch = limited_torch(2048 * MB)
    torch.empty(1536 * MB, dtype=torch.uint8, device="cuda")
    parts = [torch.empty(32 * MB, dtype=torch.uint8, device="cuda") for _ in range(48)]  # parts
    del parts[::2]
    torch.empty(640 * MB, dtype=torch.uint8, device="cuda")  # whole


def torch_graph():
    import torch

    torch.cuda.memory._record_memory_history()
    source, graph = torch.ones(MB, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = source.repeat(8)  # captured
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True
    ) as its_own:
        torch.empty(MB, device="cuda")
    graph.replay()
    print(int(result[-1]), max(event.device_memory_usage for event in its_own.events()))


def cupy_leak():
    import cupy

    pool = cupy.get_default_memory_pool()
    pool.set_limit(512 * MB)
    field = cupy.ones(2 * MB, cupy.float32)
    frames = []
    try:
        while True:
            field = cupy.sin(field) + 1
            frames.append(cupy.cos(field))  # leak
    finally:
        print(pool.used_bytes())


def cupy_threads():
    import cupy

    cupy.ones(1).get()
    with ThreadPoolExecutor(2) as threads:
        arrays = list(threads.map(lambda _: cupy.ones(MB, cupy.uint8), range(8)))  # in a thread
        threads.submit(arrays.clear).result()


def jax_buffers():
    import jax.numpy as jnp

    kept = [jnp.full(16 * MB, number, jnp.uint8) for number in range(8)]  # buffers
    kept[-1].block_until_ready()


globals()[sys.argv[1]]()

"""Serves a model that is too small to keep the GPU busy."""

import stopwatch
import torch
from torch import nn


def prepare(fixed):
    blocks = [(nn.Linear(256, 256), nn.LayerNorm(256), nn.GELU()) for _ in range(24)]
    model = nn.Sequential(*sum(blocks, ()), nn.Softmax(-1)).cuda().half().requires_grad_(False)
    request = torch.randn(8, 256).half().pin_memory()
    batch = request.cuda()
    model(batch)
    graph = torch.cuda.CUDAGraph()
    if fixed:
        with torch.cuda.graph(graph):
            captured = model(batch)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            batch.copy_(request, non_blocking=True)
            if fixed:
                graph.replay()
            scores = captured if fixed else model(batch)  # FAULT
            scores.argmax(-1).cpu()

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 200)

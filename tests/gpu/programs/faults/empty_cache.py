"""Trains a wide network, and empties PyTorch's cache in each step for fear of running out."""

import stopwatch
import torch
from torch import nn


def prepare(fixed):
    blocks = [(nn.Linear(4096, 4096, device="cuda"), nn.ReLU()) for _ in range(8)]
    model = nn.Sequential(*sum(blocks, ())).bfloat16()
    optimiser = torch.optim.SGD(model.parameters(), 1e-4)
    batch = torch.randn(8192, 4096, device="cuda", dtype=torch.bfloat16)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            model(batch).square().mean().backward()
            optimiser.step()
            optimiser.zero_grad()
            if not fixed:
                torch.cuda.empty_cache()  # FAULT

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 30)

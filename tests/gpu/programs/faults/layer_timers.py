"""Trains an image model, with timing hooks that were left in its layers."""

import stopwatch
import torch
from torch import nn


def wait_for_layer(*_):
    torch.cuda.synchronize()  # FAULT


def prepare(fixed):
    blocks = [
        (nn.Conv2d(128, 128, 3, padding=1), nn.GroupNorm(8, 128), nn.SiLU()) for _ in range(8)
    ]
    model = nn.Sequential(*sum(blocks, ())).cuda().bfloat16()
    optimiser = torch.optim.SGD(model.parameters(), 1e-4)
    images = torch.randn(96, 128, 48, 48, device="cuda", dtype=torch.bfloat16)
    for layer in () if fixed else model:
        layer.register_forward_hook(wait_for_layer)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            model(images).mean().backward()
            optimiser.step()
            optimiser.zero_grad()

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 40)

"""Trains a compiled residual network, in float32."""

import stopwatch
import torch
from torch import nn


class Block(nn.Sequential):
    def __init__(self):
        super().__init__(nn.RMSNorm(2048), nn.Linear(2048, 8192), nn.SiLU(), nn.Linear(8192, 2048))

    def forward(self, batch):
        return batch + super().forward(batch)  # FAULT


def prepare(fixed):
    with torch.device("cuda"):
        model = nn.Sequential(Block(), Block())
        batch = torch.randn(4096, 2048)
    optimiser = torch.optim.Adam(model.parameters(), 1e-5, fused=True)
    compiled = torch.compile(model)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            with torch.autocast("cuda", torch.bfloat16, enabled=fixed):
                result = compiled(batch)  # FAULT
            result.abs().mean().backward()
            optimiser.step()
            optimiser.zero_grad()

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 20)

"""Trains a compiled network on features that come from ordinary host memory."""

import stopwatch
import torch
from torch import nn

layers = nn.Linear(4096, 8192), nn.GELU(), nn.Linear(8192, 8192), nn.GELU(), nn.Linear(8192, 16)
model = nn.Sequential(*layers).cuda().bfloat16()
optimiser = torch.optim.SGD(model.parameters(), 1e-4)
loss_of = torch.compile(lambda batch: model(batch.bfloat16()).float().square().mean())


def prepare(fixed):
    features = torch.ones(8192, 4096, pin_memory=fixed)

    def loop(steps):
        for _ in stopwatch.laps(steps):
            batch = features.to("cuda", non_blocking=True)  # FAULT
            loss_of(batch).backward()
            optimiser.step()
            optimiser.zero_grad()

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 30)

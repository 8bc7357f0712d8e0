"""Trains a transformer in float32, on sequences of varying length."""

import random

import stopwatch
import torch
from torch import nn


def prepare(fixed):
    layers = [nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True) for _ in range(3)]
    model = nn.Sequential(*layers).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), 1e-5)
    tokens = torch.randn(24, 288, 1024, device="cuda")
    lengths = [240, 248, 256, 264, 272]

    def loop(steps):
        for step in stopwatch.laps(steps):
            if step % len(lengths) == 0:
                random.shuffle(lengths)
            batch = tokens[:, : lengths[step % len(lengths)]]
            with torch.autocast("cuda", torch.bfloat16, enabled=fixed):
                loss = model(batch).square().mean()  # FAULT
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    loop(len(lengths))
    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 50)

"""Accumulates three batches, evaluates now and then, and logs the size of each gradient."""

import stopwatch
import torch
from torch import nn


def prepare(fixed):
    layers = [nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True) for _ in range(6)]
    model = nn.Sequential(*layers).cuda().bfloat16()
    optimiser = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
    batch = torch.randn(64, 256, 1024, device="cuda", dtype=torch.bfloat16)
    log = []

    def loop(steps):
        for step in stopwatch.laps(steps):
            for _ in range(3):
                model(batch).square().mean().backward()
            gradients = [parameter.grad for parameter in model.parameters()]
            if fixed:
                log.append(torch.stack(torch._foreach_norm(gradients)))
            else:
                log.append([(g.norm().item(), g.max().item()) for g in gradients])  # FAULT
            optimiser.step()
            optimiser.zero_grad()
            if step % 6 == 2:
                with torch.no_grad():
                    log.append(model(batch).argmax(-1).float().mean())

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 12)

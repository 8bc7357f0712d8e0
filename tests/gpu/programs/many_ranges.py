"""Adds in place as often as its argument says, each time in NVTX ranges with new names."""

import sys

import torch

values = torch.zeros(8, device="cuda")
with torch.autograd.profiler.emit_nvtx():
    for _ in range(int(sys.argv[1])):
        values.add_(1)
torch.cuda.synchronize()

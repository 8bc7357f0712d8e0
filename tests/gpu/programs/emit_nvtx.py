"""Elementwise PyTorch work under emit_nvtx, inside a range that opens before CUDA starts."""

import torch

torch.cuda.nvtx.range_push("script")
values = torch.ones(1024, device="cuda")
torch.cuda.synchronize()
with torch.autograd.profiler.emit_nvtx():
    for _ in range(5):
        values = torch.relu(values + 1) * 2
with torch.cuda.nvtx.range("sine"):
    torch.sin(values)
torch.cuda.synchronize()
torch.cuda.nvtx.range_pop()

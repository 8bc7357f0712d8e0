"""Training steps in NVTX ranges, beside a thread that copies inside a range of its own."""

import threading

import torch
from torch.cuda import nvtx

weights = torch.ones(256, 256, device="cuda", requires_grad=True)
(weights @ weights).sum().backward()
done = threading.Event()


def load():
    with nvtx.range("loader"), torch.cuda.stream(torch.cuda.Stream()):
        while not done.wait(0.0005):
            torch.ones(16).to("cuda")


with torch.cuda.profiler.profile():
    loader = threading.Thread(target=load)
    loader.start()
    for _ in range(50):
        with nvtx.range("step"):
            with nvtx.range("forward"):
                loss = (weights @ weights).sum()
            with nvtx.range("backward"):
                loss.backward()
    done.set()
    loader.join()
    torch.cuda.synchronize()

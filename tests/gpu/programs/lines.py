"""lines.py NAME...: each line that ends in a capitalised word is found by a test."""

import sys
import time

STEPS = 10


def pytorch():
    import torch

    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(_, x):
            return x * 2  # CUSTOM_FORWARD

        @staticmethod
        def backward(_, gradient):
            return gradient * 2  # CUSTOM_BACKWARD

    linear = torch.nn.Linear(2048, 2048, device="cuda")
    batch = torch.randn(2048, 2048)
    for _ in range(STEPS):
        time.sleep(0.03)  # LOAD
        x = batch.cuda()  # COPY
        y = linear(x)  # LINEAR
        y = y.tanh()  # TANH
        loss = Doubled.apply(y).sum()  # SUM
        loss.backward()  # BACKWARD
        loss.item()  # ITEM


def pytorch_graph():
    import torch

    x = torch.ones(1024, device="cuda")
    x.cos().sin()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x.cos()  # CAPTURED_COS
        y.sin()  # CAPTURED_SIN
    for _ in range(STEPS):
        graph.replay()  # REPLAY
    torch.cuda.synchronize()


def triton_kernel():
    global tl
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def fill(x):
        tl.store(x + tl.arange(0, 64), 2.0)

    x = torch.ones(64, device="cuda")
    for _ in range(STEPS):
        fill[(1,)](x)  # TRITON
    torch.cuda.synchronize()


def cupy_kernel():
    import cupy

    x = cupy.ones(1024)
    for _ in range(STEPS):
        cupy.add(x, 1, out=x)  # CUPY
    cupy.cuda.runtime.deviceSynchronize()


def numba_kernel():
    import numpy

    numpy.row_stack = numpy.vstack  # numba-cuda needs it, and NumPy 2.5 lacks it
    from numba import cuda

    @cuda.jit
    def increment(x):
        x[cuda.grid(1)] += 1

    x = cuda.to_device(numpy.zeros(32))
    for _ in range(STEPS):
        increment[1, 32](x)  # NUMBA
    cuda.synchronize()


def jax_scopes():
    import jax

    @jax.jit
    def model(x):
        with jax.named_scope("encoder"):
            x = jax.numpy.tanh(x @ x)
        with jax.named_scope("decoder"):
            return jax.numpy.sin(x @ x)

    x = jax.numpy.ones((1024, 1024))
    for _ in range(STEPS):
        model(x).block_until_ready()  # JAX


for name in sys.argv[1:]:
    globals()[name]()

"""The allocators of PyTorch, CuPy and JAX over the stand-in, as a module that a script imports.

Addresses and sizes are in megabytes.
"""

import ctypes
import sys
import threading
import types
from pathlib import Path

import gpu

MB = 1 << 20
HERE = Path(__file__).parent
ctypes.CDLL(str(HERE / "libc10.so"))


class Pool:
    def __init__(self, library):
        self.library = ctypes.CDLL(str(HERE / library))

    def do(self, text):
        assert self.library.through(gpu.step, text.encode()) == 0

    def reserve(self, address, size):
        self.do(f"take cudaMalloc/cuMemAlloc {address} {size}")

    def take(self, address, size):
        gpu.do("tick")
        self.report(address * MB, size * MB)

    def give(self, address, size):
        self.take(address, -size)


class Torch(Pool):
    total = 0

    def __init__(self):
        super().__init__("libc10_cuda.so")

    def report(self, address, size):
        self.total += size if address else 0
        self.library.report(*map(ctypes.c_int64, (address, size, self.total)))


class CuPy(Pool):
    def __init__(self):
        super().__init__("cupy_backends/runtime.so")
        ctypes.CDLL(str(HERE / "cupy/cuda/memory_hook.so"))
        self.thread = thread = threading.local()

        class MemoryHook:
            def __enter__(self):
                thread.hook = self

        sys.modules["cupy.cuda.memory_hook"] = types.SimpleNamespace(MemoryHook=MemoryHook)

    def report(self, address, size):
        if hook := getattr(self.thread, "hook", None):
            method = hook.malloc_postprocess if size > 0 else hook.free_preprocess
            method(device_id=0, mem_size=abs(size), mem_ptr=address, pmem_id=0)


def jax():
    return Pool("xla_cuda_plugin.so")

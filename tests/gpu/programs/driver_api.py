"""Uses the driver API alone: three kernels and two copies, one and one of them inside a window."""

import ctypes

PTX = b"""
.version 7.0
.target sm_70
.address_size 64
.visible .entry f() { ret; }
"""

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    result = getattr(driver, name)(*arguments)
    assert result == 0, f"{name} returned {result}"


def start():
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)


def launch(function):
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, None, None)


def copy(memory, size):
    call("cuMemcpyHtoD_v2", memory, bytes(size), ctypes.c_size_t(size))


if __name__ == "__main__":
    module, function, memory = (ctypes.c_void_p() for _ in range(3))
    start()
    call("cuModuleLoadData", ctypes.byref(module), PTX)
    call("cuModuleGetFunction", ctypes.byref(function), module, b"f")
    call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(512))
    launch(function)
    launch(function)
    copy(memory, 100)
    call("cuProfilerStart")
    launch(function)
    copy(memory, 300)
    call("cuCtxSynchronize")
    call("cuProfilerStop")

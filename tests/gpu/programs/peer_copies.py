"""peer_copies.py [count]: copies within a context and then between two, on one GPU."""

import ctypes
import sys

from driver_api import call, start


def allocate():
    context, memory = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuCtxGetCurrent", ctypes.byref(context))
    call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(4096))
    return memory, context


def copy(target, source, size):
    call("cuMemcpyPeer", *target, *source, ctypes.c_size_t(size))
    call("cuMemcpy", target[0], source[0], ctypes.c_size_t(2 * size))
    call("cuCtxSynchronize")


call("cuInit", 0)
if sys.argv[1:]:
    call("cuDeviceGetCount", ctypes.byref(ctypes.c_int()))
start()
first = allocate()
copy(allocate(), first, 1)
call("cuCtxCreate_v2", ctypes.byref(ctypes.c_void_p()), 0, 0)
copy(allocate(), first, 100)

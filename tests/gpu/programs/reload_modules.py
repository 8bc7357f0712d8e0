"""Loads, launches and unloads 300 modules, whose kernels all have different names."""

import ctypes

from driver_api import PTX, call, launch, start

start()
for number in range(300):
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    name = b"kernel_%03d" % number
    call("cuModuleLoadData", ctypes.byref(module), PTX.replace(b"entry f", b"entry " + name))
    call("cuModuleGetFunction", ctypes.byref(function), module, name)
    launch(function)
    call("cuCtxSynchronize")
    call("cuModuleUnload", module)

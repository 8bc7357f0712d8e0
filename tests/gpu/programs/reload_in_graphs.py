"""reload_in_graphs.py HOW: 20 modules are loaded, run in a graph and unloaded.

Each has two kernels with names of their own. HOW is plain, library, child, update or node.
"""

import ctypes
import sys
from ctypes import byref, c_void_p

from driver_api import PTX, call, start

how = sys.argv[1]


def load(number):
    module, functions = c_void_p(), (c_void_p(), c_void_p())
    names = b"first_%02d" % number, b"second_%02d" % number
    text = PTX.replace(b"entry f", b"entry " + names[0]) + b".visible .entry %s() {ret;}" % names[1]
    if how == "library":
        call("cuLibraryLoadData", byref(module), text, None, None, 0, None, None, 0)
    else:
        call("cuModuleLoadData", byref(module), text)
    for function, name in zip(functions, names):
        find = "cuLibraryGetKernel" if how == "library" else "cuModuleGetFunction"
        call(find, byref(function), module, name)
    return module, functions


def capture(functions):
    graph = c_void_p()
    call("cuStreamBeginCapture_v2", stream, 0)
    for function in functions:
        call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, stream, None, None)
    call("cuStreamEndCapture", stream, byref(graph))
    return graph


def around(child):
    graph, node = c_void_p(), c_void_p()
    call("cuGraphCreate", byref(graph), 0)
    call("cuGraphAddChildGraphNode", byref(node), graph, None, ctypes.c_size_t(0), child)
    return graph


def set_first_node_again(executable, graph):
    node, parameters = c_void_p(), ctypes.create_string_buffer(256)
    call("cuGraphGetRootNodes", graph, byref(node), byref(ctypes.c_size_t(1)))
    call("cuGraphKernelNodeGetParams_v2", node, parameters)
    call("cuGraphExecKernelNodeSetParams_v2", executable, node, parameters)


start()
stream = c_void_p()
call("cuStreamCreate", byref(stream), 1)
for number in range(20):
    module, functions = load(number)
    graph = around(capture(functions[:1])) if how == "child" else capture(functions)
    executable = c_void_p()
    call("cuGraphInstantiateWithFlags", byref(executable), graph, ctypes.c_ulonglong(0))
    if how == "update":
        call(
            "cuGraphExecUpdate_v2", executable, capture(functions), ctypes.create_string_buffer(64)
        )
    elif how == "node":
        set_first_node_again(executable, graph)
    call("cuGraphLaunch", executable, stream)
    call("cuStreamSynchronize", stream)
    call("cuGraphExecDestroy", executable)
    call("cuGraphDestroy", graph)
    call("cuLibraryUnload" if how == "library" else "cuModuleUnload", module)

"""Kernels on the fake driver, for the programs of test_sites.py. They take it for a library."""

import ctypes
import functools
import warnings
from ctypes import byref, c_void_p

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def create(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


@functools.cache
def context():
    call("cuInit", 0)
    return create("cuDevicePrimaryCtxRetain", 0)


@functools.cache
def kernel(name):
    ptx = ".version 7.0\n.target sm_50\n// fake: seconds=0.002\n"
    ptx += f".visible .entry {name}() {{ ret; }}\n"
    module = create("cuModuleLoadDataEx", ptx.encode(), 0, None, None)
    return create("cuModuleGetFunction", module, name.encode())


def launch(name="work", blocks=1):
    call("cuCtxPushCurrent_v2", context())
    call("cuLaunchKernel", kernel(name), blocks, 1, 1, 1, 1, 1, 0, None, None, None)
    call("cuCtxSynchronize")
    create("cuCtxPopCurrent_v2")


class Graph:
    def __init__(self):
        call("cuCtxPushCurrent_v2", context())
        self.handle, self.last = create("cuGraphCreate", 0), c_void_p()

    def add(self, name):
        node = (c_void_p * 16)(kernel(name))
        (ctypes.c_uint * 6).from_buffer(node, 8)[:] = [1] * 6
        self.last = create("cuGraphAddKernelNode", self.handle, byref(self.last), 1, node)

    def replay(self, count):
        executable = create("cuGraphInstantiate_v2", self.handle, None, None, 0)
        for _ in range(count):
            call("cuGraphLaunch", executable, None)
        call("cuCtxSynchronize")


def put_torch_on_the_gpu():
    """Matrix products and the optimizer's additions launch a kernel. Keep what it returns."""
    import torch

    def launching(operator, target):
        def run(*arguments, **options):
            launch(operator.__name__, len(arguments[-2]))
            return operator(*arguments, **options, out=target(*arguments))

        return run

    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):
        for name in ("mm", "addmm"):
            library.impl(name, launching(getattr(torch, name), lambda a, *_: a.new_empty(0)), "CPU")
        library.impl("addcdiv_", launching(torch.addcdiv, lambda a, *_: a), "CPU")
    context()
    return library


def put_inductor_on_the_gpu():
    """Its matrix products launch a kernel. So do its own kernels, as Triton's would: they are
    called one by one, with the GIL held, and never compiled."""
    global driver
    import torch
    from torch._inductor import async_compile, config, select_algorithm
    from torch._inductor.codegen import cpp

    def launching(operator):
        return lambda *arguments, **options: launch("gemm") or operator(*arguments, **options)

    for name in ("mm", "addmm"):
        setattr(select_algorithm.extern_kernels, name, launching(getattr(torch, name)))
    driver = ctypes.PyDLL("libcuda.so.1")
    async_compile.AsyncCompile.cpp_pybinding = lambda *_: lambda *_: launch("fused")
    cpp.CppScheduling.ready_to_flush = lambda _: True
    config.cpp.vec_isa_ok, config.cpp.simdlen, config.compile_threads = False, 1, 1
    context()

"""frameworks.py NAME: launches a framework's kernels LAUNCHES times."""

import os
import sys
from typing import Any

LAUNCHES = 50


def with_jax() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    step, values = jax.jit(lambda x: jax.numpy.tanh(x) + 1), jax.numpy.ones(1 << 24)
    for _ in range(LAUNCHES):
        values = step(values)
    values.block_until_ready()


def with_cupy() -> None:
    import cupy

    values = cupy.ones(1 << 24)
    for _ in range(LAUNCHES):
        values = cupy.tanh(values)
    cupy.cuda.Device().synchronize()


def with_triton() -> None:
    import torch
    from triton_kernel import add_one

    values = torch.zeros(1 << 24, device="cuda")
    for _ in range(LAUNCHES):
        add_one[(values.numel() // 1024,)](values)
    torch.cuda.synchronize()


def with_numba() -> None:
    import numpy

    vars(numpy).setdefault("row_stack", numpy.vstack)  # numba-cuda needs it, and NumPy 2.5 has none
    from numba import cuda

    def add_one(values):  # type: ignore[no-untyped-def]
        values[cuda.grid(1)] += 1

    kernel, values = cuda.jit(add_one), cuda.device_array(1 << 24)
    for _ in range(LAUNCHES):
        kernel[1 << 16, 256](values)
    cuda.synchronize()


def with_graphs() -> None:
    import torch

    def function(x: Any) -> Any:
        return torch.tanh(x) + 1

    step = torch.compile(function, mode="reduce-overhead")
    values = torch.ones(1 << 24, device="cuda")
    for _ in range(LAUNCHES):
        torch.compiler.cudagraph_mark_step_begin()
        step(values)
    torch.cuda.synchronize()


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"]()

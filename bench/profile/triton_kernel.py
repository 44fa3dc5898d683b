"""Triton compiles a kernel from its source, and looks names up in its module."""

import triton
import triton.language as tl


@triton.jit
def add_one(values):
    at = values + tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(at, tl.load(at) + 1)

"""A Triton product of two square bf16 matrices, whose size is a multiple of 256."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit
def _product(a, b, c, size: tl.constexpr, rows: tl.constexpr, columns: tl.constexpr):
    down = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    across = tl.program_id(1) * columns + tl.arange(0, columns)[None, :]
    inner = tl.arange(0, 64)
    total = tl.zeros((rows, columns), tl.float32)
    for start in range(0, size, 64):
        left = tl.load(a + down * size + start + inner[None, :])
        total = tl.dot(left, tl.load(b + (start + inner[:, None]) * size + across), total)
    tl.store(c + down * size + across, total.to(tl.bfloat16))


def product(a: Any, b: Any, rows: int, columns: int, warps: int) -> Any:
    c, size = torch.empty_like(a), len(a)
    _product[size // rows, size // columns](a, b, c, size, rows, columns, num_warps=warps)
    return c


def compile_all(a: Any, b: Any, settings: list[dict[str, int]]) -> None:
    """Side by side. One that does not compile fails when it is called."""
    product(a, b, **settings[0])  # which also builds Triton's launcher
    with ThreadPoolExecutor() as pool, triton.AsyncCompileMode(pool, ignore_errors=True):
        for each in settings[1:]:
            shape = len(a), each["rows"], each["columns"]
            _product.warmup(a, b, a, *shape, grid=(1,), num_warps=each["warps"])


def autotuned_choice(a: Any, b: Any, settings: list[dict[str, int]], do_bench: Any) -> Any:
    """Those of `settings` that Triton's own tuner picks."""
    configurations = [
        triton.Config({"rows": each["rows"], "columns": each["columns"]}, num_warps=each["warps"])
        for each in settings
    ]
    kernel, size = triton.autotune(configurations, ["size"], do_bench=do_bench)(_product), len(a)
    kernel[lambda meta: (size // meta["rows"], size // meta["columns"])](
        a, b, torch.empty_like(a), size
    )
    return settings[configurations.index(kernel.best_config)]

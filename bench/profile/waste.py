"""waste.py CODE...: for each, a PyTorch loop with that kind of waste, and its twin without."""

import math
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import torch
from slice_marks import marked_slice
from torch.nn import functional

Step = Callable[[], Any]


def random(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.randn(*shape, device="cuda", dtype=dtype)


def idle_gaps(is_mended: bool) -> tuple[Step, int]:
    """Products would reach the power limit only without the gaps, and so run at another voltage."""
    x = random(1 << 28)

    def step() -> None:
        if not is_mended:
            torch.cuda.synchronize()
        time.sleep(0.003)  # a loader
        for _ in range(12):
            x.neg_()

    return step, 200


def launch_bound(is_mended: bool) -> tuple[Step, int]:
    x, weights = random(1, 256), random(256, 256) / 16

    def step() -> None:
        y = x
        for _ in range(100):
            y = torch.relu(y @ weights)

    if not is_mended:
        return step, 500
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay, 500


def no_tensor_cores(is_mended: bool) -> tuple[Step, int]:
    torch.set_float32_matmul_precision("high" if is_mended else "highest")
    x, weights = random(4096, 4096, dtype=torch.float32), random(4096, 4096, dtype=torch.float32)
    return lambda: x @ weights, 400


def unaligned_matmul(is_mended: bool) -> tuple[Step, int]:
    x, weights = random(4096, 1024), random(32064 if is_mended else 32001, 1024)
    return lambda: functional.linear(x, weights), 400


def unfused_attention(is_mended: bool) -> tuple[Step, int]:
    q, k, v = (random(8, 16, 1024, 64) for _ in range(3))
    if is_mended:
        return lambda: functional.scaled_dot_product_attention(q, k, v), 1500
    return lambda: (q @ k.mT / math.sqrt(64)).softmax(-1) @ v, 1500


def unfused_optimizer(is_mended: bool) -> tuple[Step, int]:
    weights = [random(2048, 2048, dtype=torch.float32) for _ in range(32)]
    for each in weights:
        each.grad = torch.randn_like(each)
    return torch.optim.AdamW(weights, fused=is_mended or None).step, 400


def unfused_elementwise(is_mended: bool) -> tuple[Step, int]:
    x, weights = random(16384, 512), random(512, 4096) / 20

    def step() -> Any:
        y = x @ weights
        if is_mended:
            return functional.gelu(y, approximate="tanh")
        return 0.5 * y * (1 + torch.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))

    return step, 1500


def slow_copies(is_mended: bool) -> tuple[Step, int]:
    host, weights = torch.randn(4096, 4096).bfloat16(), random(4096, 4096)
    source = host.cuda() if is_mended else host
    return lambda: source.cuda() @ weights, 500


def run_pair(code: str) -> None:
    for variant in ("wasteful", "mended"):
        step, count = globals()[code](variant == "mended")
        step()
        with marked_slice(f"{code}-{variant}"):
            for _ in range(count):
                step()


def main(*codes: str) -> None:
    for code in codes:
        try:
            run_pair(code)
        except Exception:  # it shows as a miss, and the others still run
            traceback.print_exc()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""loops.py: PyTorch operations of many kinds, to fit the counters' coefficients to.

First they take short turns, so that a few windows of the counters see them all. Then each is looped
alone, for its power. It starts as train.py does, and prints the times of both as JSON. All move
random data: a constant, as in a fill, switches few bits and would make writing look free.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn import functional

TURN_SECONDS, TURNS_SECONDS, LOOP_SECONDS, REST_SECONDS = 0.001, 2.5, 0.3, 0.4
TURN_GAP_SECONDS = 0.0001
# These rest for half of the time, or they would run into the power limit.
HOT_FAMILIES = ("product", "attention", "convolution")


@dataclass
class Loop:
    family: str
    name: str
    call: Callable[[], Any]
    call_seconds: float = 0
    turns: list[tuple[float, float, int]] = field(default_factory=list)  # start, end, calls
    alone: tuple[float, float, int] = (0, 0, 0)


def random(*shape: int, dtype: Any = torch.bfloat16) -> Any:
    return torch.randn(shape, device="cuda", dtype=dtype)


def product(family: str, m: int, k: int, n: int, dtype: Any = torch.bfloat16) -> Loop:
    left, right = random(m, k, dtype=dtype), random(n, k, dtype=dtype)
    return Loop(family, f"{m}x{k}x{n} {dtype}", lambda: functional.linear(left, right))


def attention(batch: int, heads: int, queries: int, keys: int, width: int) -> Loop:
    inputs = [random(batch, heads, length, width) for length in (queries, keys, keys)]
    name = f"{batch}x{heads}x{queries}x{keys}x{width}"
    return Loop("attention", name, lambda: functional.scaled_dot_product_attention(*inputs))


def convolution(inputs: int, outputs: int, side: int, width: int) -> Loop:
    images = random(128, inputs, side, side).contiguous(memory_format=torch.channels_last)
    weights = random(outputs, inputs, width, width).contiguous(memory_format=torch.channels_last)
    name = f"{inputs}-{outputs} {side} k{width}"
    return Loop("convolution", name, lambda: functional.conv2d(images, weights, padding="same"))


def create_loops() -> list[Loop]:
    big, other, wide = (
        random(1 << 15, 4096, dtype=t) for t in (*[torch.bfloat16] * 2, torch.float)
    )
    small, tiny, out = random(1 << 22), random(1 << 16), torch.empty_like(big)
    rows = torch.randint(1 << 15, (1 << 15,), device="cuda")
    return [
        product("product", 8192, 768, 3072),
        product("product", 4096, 4096, 4096),
        product("product", 768, 8192, 768),
        product("product", 256, 4096, 14336),
        product("product", 4096, 2048, 4096, torch.half),
        product("thin product", 1, 4096, 28672),
        product("thin product", 48, 4096, 28672),
        product("single product", 2048, 2048, 2048, torch.float),
        product("single product", 512, 2048, 512, torch.float),
        attention(8, 12, 1024, 1024, 64),
        attention(2, 32, 2048, 2048, 128),
        attention(32, 16, 1, 2048, 128),
        convolution(64, 64, 56, 3),
        convolution(256, 256, 14, 3),
        convolution(256, 64, 56, 1),
        Loop("elementwise", "add", lambda: torch.add(big, other, out=out)),
        Loop("elementwise", "gelu", lambda: functional.gelu(big)),
        Loop("elementwise", "tanh", lambda: torch.tanh(wide)),
        Loop("elementwise", "broadcast", lambda: big * other[0]),
        Loop("cached", "add", lambda: small + small),
        Loop("cached", "gelu", lambda: functional.gelu(small)),
        Loop("cached", "tiny", lambda: tiny + tiny),
        Loop("copy", "cast", lambda: out.copy_(wide)),
        Loop("copy", "clone", big.clone),
        Loop("copy", "transpose", lambda: big.t().contiguous()),
        Loop("reduction", "layer norm", lambda: functional.layer_norm(wide, [4096])),
        Loop("reduction", "softmax", lambda: big.softmax(-1)),
        Loop("reduction", "sum", wide.sum),
        Loop("reduction", "column sum", lambda: big.sum(0)),
        Loop("reduction", "cumulative sum", lambda: big.cumsum(-1)),
        Loop("irregular", "embedding", lambda: big[rows]),
        Loop("irregular", "top k", lambda: wide[:2048].topk(8)),
        Loop("random", "normal", out.normal_),
        Loop("random", "dropout", lambda: functional.dropout(big, 0.1)),
    ]


def run(loop: Loop, seconds: float, rest_cycles: int = 0) -> tuple[float, float, int]:
    calls, start = max(1, round(seconds / loop.call_seconds)), time.monotonic()
    for _ in range(calls):
        loop.call()
        if rest_cycles:
            torch.cuda._sleep(rest_cycles)
    torch.cuda.synchronize()
    return start, time.monotonic(), calls


def rest() -> tuple[float, float]:
    start = time.monotonic()
    time.sleep(REST_SECONDS)
    return start, time.monotonic()


def main() -> None:
    print("ready", flush=True)
    sys.stdin.read()
    loops = create_loops()
    for loop in loops:
        loop.call_seconds = TURN_SECONDS
        for _ in range(4):
            start, end, calls = run(loop, TURN_SECONDS)
            loop.call_seconds = (end - start) / calls
    deadline = time.monotonic() + TURNS_SECONDS
    while time.monotonic() < deadline:
        torch.cuda._sleep(1000)  # or it would get a window later, in the loops that are measured
        torch.cuda.synchronize()
        for loop in loops:
            loop.turns.append(run(loop, TURN_SECONDS))
            while time.monotonic() < loop.turns[-1][1] + TURN_GAP_SECONDS:
                pass
    rests = [rest()]
    for loop in loops:
        is_hot = loop.family in HOT_FAMILIES
        cycles = int(is_hot * loop.call_seconds * 2e9)
        loop.alone = run(loop, LOOP_SECONDS / (1 + is_hot), cycles)
    rests.append(rest())
    print(json.dumps({"rests": rests, "loops": [vars(loop) | {"call": None} for loop in loops]}))


if __name__ == "__main__":
    main()

"""A memory-bound Triton kernel."""

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl

BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def _double(source, target, block: tl.constexpr):  # type: ignore[no-untyped-def]
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + offsets, 2 * tl.load(source + offsets))


def doubler(source: Any, target: Any) -> Callable[[], object]:
    return lambda: _double[(source.numel() // BLOCK,)](source, target, BLOCK)

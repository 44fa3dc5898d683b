"""planted.py together|alone GPU: three layers that draw very different power.

`together` trains them as one model, and prints its steps. `alone` prints the power and time of each
one's forward and backward pass, from loops on the raw counter.
"""

import functools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
import torch
from harness.reference import Counter
from torch import nn

STEPS, ALONE_SECONDS = 100, 0.9
ROWS, COLUMNS = 8192, 4096


class Waves(nn.Module):
    """Bound by memory."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for _ in range(40):
            x = x.sin()
        return x


class Narrow(nn.Module):
    """Leaves most of the GPU idle."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.view(4, -1).softmax(1).view(ROWS, COLUMNS)


class Planted(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dense = nn.Linear(COLUMNS, COLUMNS, bias=False).requires_grad_(False)
        # Like numbers switch few bits, which keeps the layer below the power limit when alone.
        self.dense.weight.fill_(1 / COLUMNS)
        self.waves, self.narrow = Waves(), Narrow()

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        return [layer(x) for layer in self.children()]


def loop_alone(counter: Counter, step: Callable[[], object]) -> dict[str, float]:
    count = 0

    def loop() -> tuple[float, float]:
        nonlocal count
        start = time.monotonic()
        while time.monotonic() < start + ALONE_SECONDS:
            for _ in range(10):
                step()
            count += 10
            torch.cuda.synchronize()
        return start, time.monotonic()

    step()
    torch.cuda.synchronize()
    reference = counter.reference(loop, 1)
    return {"watts": reference.watts, "seconds": reference.launch_seconds / count}


def main() -> None:
    with torch.device("cuda"):
        model = Planted()
        x, slope = torch.ones(ROWS, COLUMNS, requires_grad=True), torch.ones(ROWS, COLUMNS)
    if sys.argv[1] == "together":
        for _ in range(STEPS):
            for output in model(x):
                torch.autograd.grad(output, x, slope)
            torch.cuda.synchronize()
        print(STEPS)
        return
    counter, loops = Counter(int(sys.argv[2])), {}
    for name, layer in model.named_children():
        backward = functools.partial(torch.autograd.grad, layer(x), x, slope, retain_graph=True)
        loops[f"{name} forward"] = loop_alone(counter, functools.partial(layer, x))
        loops[f"{name} backward"] = loop_alone(counter, backward)
    print(json.dumps(loops))


if __name__ == "__main__":
    main()

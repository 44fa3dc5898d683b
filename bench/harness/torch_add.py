"""Bursts of `torch.add`, which is bound by memory and so draws its power elsewhere than `fma`."""

import time
from pathlib import Path

import torch

from .bursts import Bursts
from .session import Session

FLOATS = 1 << 26  # 256 MiB for each tensor, several times any L2 cache


class TorchAddBursts(Bursts):
    sizes_ms = (1, 2, 5, 20, 100)
    kernel = "add"

    def __init__(self, session: Session, readings: Path) -> None:
        self._tensors = [torch.rand(FLOATS, device="cuda") for _ in range(3)]
        self.launch(20)
        super().__init__(session, readings)
        start, end = self.launch(20)
        self._launch_seconds = (end - start) / 20

    def launch(self, launches: int) -> tuple[float, float]:
        a, b, out = self._tensors
        start = time.monotonic()
        for _ in range(launches):
            torch.add(a, b, out=out)
        torch.cuda.synchronize()
        return start, time.monotonic()

    def measure(self, launches: int, label: str) -> list[str]:
        self.worker.ask(f"begin {label}")
        self.launch(launches)
        return self.worker.ask("end")

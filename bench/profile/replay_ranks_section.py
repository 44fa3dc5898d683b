"""Replay of two ranks that exchange gradients. They may share a GPU, so only the output counts."""

import replayed
from harness.session import Session


def run(session: Session) -> None:
    program, twin = (replayed.torchrun("2", "resnet", "20") for _ in range(2))
    replayed.measure(session, "ranks-replay", program, twin, is_scored=False)

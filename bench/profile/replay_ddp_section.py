"""Replay of GPT-2 under torchrun, with a rank on each GPU. One rank alone sends nothing."""

import replayed
from harness.session import Session


def run(session: Session) -> None:
    program, twin = (replayed.torchrun("gpu", "gpt2", "25") for _ in range(2))
    replayed.measure(session, "ddp-replay", program, twin)

"""Replay of two ranks that exchange gradients. Only the output counts: on a shared GPU the waiting
rank takes time slices from the other's loop, which may be rejected, but has run and been undone.
"""

import replayed
from harness.results import Row
from harness.session import Session


def run(session: Session) -> None:
    program, twin = (replayed.torchrun("2", "layers", "80") for _ in range(2))
    rows, _, _, profile = replayed.measure(session, "ranks-replay", program, twin, is_scored=False)
    calls = sum(row["calls"] for name, row in profile.kernels.items() if "nccl" in name)
    session.save([*rows, Row("ranks-replay: NCCL's launches", "x", calls, at_least=1)])

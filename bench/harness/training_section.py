"""How much `gpuerg run` slows a PyTorch training loop.

Steps of two separate runs differ by more than the target, so one process trains throughout, and
`gpuerg run` comes and goes beside it.
"""

import time
from collections.abc import Callable

from .child import sleeper_under
from .results import Row
from .session import Session
from .turns import mean_with_error

PHASE_SECONDS = 1.0  # holds one of the counter's reads
FULL_PAIRS, QUICK_PAIRS = 10, 2  # of phases

Step = Callable[[], None]


def transformer_step() -> Step:
    import torch

    width = 768
    layer = torch.nn.TransformerEncoderLayer(width, 12, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    inputs, wanted = (torch.randn(32, 512, width, device="cuda") for _ in range(2))

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = torch.nn.functional.mse_loss(model(inputs).float(), wanted)
        loss.backward()
        optimizer.step()
        torch.cuda.synchronize()

    return step


def step_seconds(step: Step) -> float:
    """The mean over a phase, which a rare stall counts in."""
    start, steps = time.monotonic(), 0
    while (elapsed := time.monotonic() - start) < PHASE_SECONDS:
        step()
        steps += 1
    return elapsed / steps


def watched_step_seconds(step: Step, gpuerg: str) -> float:
    """Training goes on while gpuerg starts and ends, so that the GPU never cools."""
    child = sleeper_under(gpuerg)
    while not child.has_spoken():
        step()
    child.read()
    seconds = step_seconds(step)
    child.hang_up()
    while child.process.poll() is None:
        step()
    child.finish()
    return seconds


def run(session: Session) -> None:
    count = QUICK_PAIRS if session.quick else FULL_PAIRS
    step = transformer_step()
    for _ in range(2):
        step_seconds(step)

    pairs = []
    for index in range(count):
        # The order alternates, which cancels a steady drift.
        if index % 2:
            watched, alone = watched_step_seconds(step, session.gpuerg), step_seconds(step)
        else:
            alone, watched = step_seconds(step), watched_step_seconds(step, session.gpuerg)
        pairs.append({"alone": alone, "watched": watched})
        session.save([], step_seconds=pairs)

    slowdowns = [pair["watched"] / pair["alone"] - 1 for pair in pairs]
    mean, error = mean_with_error(slowdowns)
    session.save([Row("run: slowdown of training", "%", mean, 0.005, ours_error=error)])

"""Replay of a decoder in a CUDA graph, with deterministic kernels and with the default ones."""

import sys
from typing import Any

import replayed
from harness.results import Row
from harness.session import Session

STEPS = 300


def differences(steps: list[list[Any]], others: list[list[Any]]) -> dict[int, str]:
    """The steps that differ, each with the first of its probes that does."""
    found = {}
    for index, (step, other) in enumerate(zip(steps, others, strict=True)):
        if step != other:
            probe = next(i for i, value in enumerate(step) if value != other[i])
            part = f"layer {probe // 2}'s {'output' if probe % 2 else 'attention'}"
            found[index] = "the tokens" if probe == len(step) - 1 else part
    return found


def run(session: Session) -> None:
    program = [sys.executable, *replayed.script("decode_checked.py", str(STEPS))]
    rows, alone, profiled, profile = replayed.measure(session, "graph-replay", program)
    found = {
        "plain against plain": differences(alone["again"], alone["default"]),
        "replay against plain": differences(profiled["default"], alone["default"]),
        "after replay against plain": differences(profiled["again"], alone["again"]),
    }
    # Kernels that differ from themselves prove nothing.
    target = None if found["plain against plain"] else 0
    for what, steps in found.items():
        limit = target if "replay" in what else None
        rows.append(
            Row(f"graph, default kernels: steps that differ, {what}", "x", len(steps), limit)
        )
    held = profiled["held"]["default"]
    spoilt = len(found["replay against plain"].keys() & set(held))
    cudnn = [row["replayed_share"] for name, row in profile.kernels.items() if "cudnn" in name]
    rows += [
        Row(
            f"graph, default kernels: of the {len(held)} held for loops, differ",
            "x",
            spoilt,
            target,
        ),
        Row(
            "graph, default kernels: cuDNN's time that was measured", "%", max(cudnn, default=None)
        ),
    ]
    found["deterministic"] = differences(profiled["deterministic"], alone["deterministic"])
    has_same_weights = profiled["weights"] == alone["weights"]
    session.save(rows, differences=found, held=profiled["held"], same_weights=has_same_weights)

#!/usr/bin/env python3
"""Measures `gpuerg profile` against its targets, on an NVIDIA GPU. See bench/README.md."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from harness import runner

# Seconds after which a section is stopped, in a full and in a quick run.
TIME_LIMITS = {
    "mix": (80, 35),
    "loop": (60, 35),
    "launch": (15, 15),
    "gpt2": (110, 60),
    "slowdown": (130, 60),
    "share": (130, 110),
    "resnet": (80, 45),
    "replay_graph": (70, 60),
    "replay_again": (30, 30),
    "replay_jax": (110, 100),
    "replay_ddp": (90, 80),
    "replay_ranks": (90, 90),
    "frameworks": (75, 75),
    "names": (85, 85),
    "planted": (55, 55),
    "naming": (75, 50),
    "generate": (35, 35),
    "callbacks": (50, 40),
    "advice": (110, 110),
    "trainer": (110, 110),
    "stock": (240, 240),
    "try": (240, 240),
    "coefficients": (60, 60),
    "counters_exit": (40, 40),
    "example": (20, 20),
    "counted_loop": (40, 30),
    "counted_gpt2": (80, 70),
    "counted_resnet": (70, 60),
    "counted_decoder": (40, 40),
    "counted_compiled": (130, 130),
    "counted_jax": (90, 80),
    "records": (180, 30),
}
# `records` needs no GPU, so it takes none of a GPU's time unless it is named.
FULL = [name for name in TIME_LIMITS if name != "records"]
QUICK = ["mix", "loop", "gpt2"]

if __name__ == "__main__":
    sys.exit(runner.main(__doc__, TIME_LIMITS, "{}_section", (FULL, QUICK)))

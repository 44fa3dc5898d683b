#!/usr/bin/env python3
"""Measures gpuerg against its targets and its peers, on an NVIDIA GPU. See README.md."""

import sys

from harness import runner

# Seconds after which a section is stopped, in a full and in a quick run.
TIME_LIMITS = {
    "bursts": (220, 45),
    "kernels": (95, 35),
    "limit": (150, 90),
    "phases": (60, 60),
    "overhead": (20, 20),
    "monitor": (45, 25),
    "zeus": (45, 25),
    "training": (60, 40),
    "stalls": (45, 30),
    "budgets": (30, 30),
    "requests": (120, 75),
    "meter": (300, 60),
}
# The meter's traces are not part of the project, so that section runs only by name.
DEFAULTS = [name for name in TIME_LIMITS if name != "meter"]

if __name__ == "__main__":
    sys.exit(runner.main(__doc__, TIME_LIMITS, "harness.{}_section", (DEFAULTS, DEFAULTS)))

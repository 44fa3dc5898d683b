#!/usr/bin/env python3
"""Measures how a shared NVIDIA GPU's energy is divided among programs. See docs/sharing.md."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from harness import runner

# Seconds after which a section is stopped, in a full and in a quick run.
TIME_LIMITS = {"kernels": (80, 45), "models": (130, 100)}

if __name__ == "__main__":
    sys.exit(runner.main(__doc__, TIME_LIMITS, "shared_{}_section"))

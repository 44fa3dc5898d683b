"""How much tracing slows GPT-2's training step.

Two processes differ by about as much as the target, so several of each kind take turns.
"""

import json
import math
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from harness.results import Row
from harness.session import Session

# In this order a steady drift falls on both kinds alike.
IS_TRACED = (False, True, True, False, False, True, True, False)
STEPS = 40
STUDENT_T = 2.447  # for the six degrees of freedom of these runs


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("train.py")), "gpt2", str(STEPS)]
    profile = [session.gpuerg, "profile", "-o", os.devnull, "--"]
    seconds: dict[bool, list[float]] = {False: [], True: []}
    hashes = set()
    with ExitStack() as stack:
        # All do their imports at once, and each touches the GPU only when its input ends.
        waiting = [
            stack.enter_context(
                subprocess.Popen(
                    [*(profile if is_traced else []), *program],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                )
            )
            for is_traced in IS_TRACED
        ]
        for process in waiting:
            assert process.stdout
            process.stdout.readline()
        for is_traced, process in zip(IS_TRACED, waiting, strict=True):
            printed = json.loads(process.communicate()[0].splitlines()[-1])
            seconds[is_traced].append(printed["step_seconds"])
            hashes.add(printed["hash"])
            session.save([], alone_seconds=seconds[False], traced_seconds=seconds[True])

    alone, traced = (statistics.fmean(seconds[kind]) for kind in (False, True))
    error = math.hypot(*(statistics.stdev(s) / math.sqrt(len(s)) for s in seconds.values()))
    session.save(
        [
            Row(
                "gpt2: slowdown",
                "%",
                traced / alone - 1,
                0.01,
                ours_error=STUDENT_T * error / alone,
            ),
            Row("gpt2: output is bit-identical", "%", float(len(hashes) == 1), at_least=1),
        ]
    )

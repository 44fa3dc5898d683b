"""How much tracing slows GPT-2's training step.

A process is traced for all its life, and two processes can differ. So the error comes from the
spread between several groups of them.
"""

import json
import statistics
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from harness.turns import slowdown
from profiled import Profiled


def run(session: Session) -> None:
    script = Path(__file__).with_name("traced_turns.py")
    count = "4" if session.quick else "6"
    program = [sys.executable, str(script), count, session.program("libbare_cupti.so")]
    profile = Profiled(session, "slowdown", program, keeps_recording=False)
    if not profile.kernels:
        raise RuntimeError(f"nothing was traced: {profile.result['warnings']}")
    groups = [json.loads(line) for line in profile.output.splitlines()]
    whole, whole_error = slowdown(groups, "traced", "alone")
    own, own_error = slowdown(groups, "traced", "bare_cupti")
    bare, _ = slowdown(groups, "bare_cupti", "alone")
    rows = [
        Row("gpt2: step", "s", statistics.fmean(s for group in groups for s in group["alone"])),
        Row("gpt2: slowdown", "%", whole, 0.01, None, bare, "CUPTI alone", whole_error),
        Row("gpt2: slowdown beyond CUPTI's own", "%", own, ours_error=own_error),
    ]
    calls = sum(kernel["calls"] for kernel in profile.result["kernels"])
    session.save(rows, step_seconds=groups, traced_launches=calls)

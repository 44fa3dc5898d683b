"""How much GPT-2's training step slows with a tenth of the time traced.

The windows are a quarter of their default length, so that 40 s have enough of them. That counts
the cost of switching four times over.
"""

import json
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from harness.turns import slowdown
from profiled import Profiled

# It holds a window. A process's first one sets CUPTI up and learns the names, once in a long job.
WARMING_SECONDS = 7


def run(session: Session) -> None:
    script = Path(__file__).with_name("traced_turns.py")
    count, bare_cupti = "3" if session.quick else "4", session.program("libbare_cupti.so")
    program = [sys.executable, str(script), count, bare_cupti, str(WARMING_SECONDS)]
    options = ["--trace-share", "10%", "--trace-window", "500ms"]
    profile = Profiled(session, "share", program, options, keeps_recording=False)
    sampled = [row for row in profile.result["kernels"] if row["extrapolated_calls"]]
    if not sampled:
        raise RuntimeError(f"nothing was traced: {profile.result['warnings']}")
    groups = [json.loads(line) for line in profile.output.splitlines()]
    ours, error = slowdown(groups, "traced", "alone")
    own, own_error = slowdown(groups, "traced", "bare_cupti")
    bare, _ = slowdown(groups, "bare_cupti", "alone")
    traced, whole = (sum(row[key] for row in sampled) for key in ("calls", "extrapolated_calls"))
    rows = [
        Row("gpt2, a tenth traced: slowdown", "%", ours, 0.005, None, bare, "CUPTI off", error),
        Row("gpt2, a tenth traced: beyond CUPTI's own", "%", own, ours_error=own_error),
        Row("gpt2, a tenth traced: launches that were traced", "%", traced / whole),
    ]
    session.save(rows, step_seconds=groups, profile=profile.summary())

"""How much names slow GPT-2's training step beyond tracing, over 200 steps in four pairs."""

import json
import statistics
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from harness.turns import mean_with_error
from profiled import Profiled


def run(session: Session) -> None:
    count = "1" if session.quick else "2"
    program = [sys.executable, str(Path(__file__).with_name("named_turns.py")), count]
    profile = Profiled(session, "naming", program, keeps_recording=False)
    if "modules" not in profile.result:
        raise RuntimeError(f"nothing has a name: {profile.result['warnings']}")
    pairs = [json.loads(line) for line in profile.output.splitlines()]
    means = [list(map(statistics.fmean, pair)) for pair in pairs]
    slowdown, error = mean_with_error([named / traced - 1 for named, traced in means])
    calls = {row["name"]: row["calls"] for row in profile.result["modules"]}
    # Half the trainers have names.
    named = 2 * (1 - calls["(no module)"] / sum(row["calls"] for row in profile.result["kernels"]))
    rows = [
        Row("gpt2: step, traced", "s", statistics.fmean(traced for _, traced in means)),
        Row("gpt2: step, slowdown by names", "%", slowdown, 0.01, ours_error=error),
        Row("gpt2: launches that kept a module", "%", named, at_least=0.99),
    ]
    session.save(rows, step_seconds=pairs)

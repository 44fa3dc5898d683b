"""A model's training steps with replay, against the same run without gpuerg."""

import json
import subprocess
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from profiled import Profiled


def command(session: Session, model: str) -> list[str]:
    steps = "30" if session.quick else "80"
    return [sys.executable, str(Path(__file__).with_name("train.py")), model, steps]


def measure_replay(session: Session, model: str) -> None:
    program = command(session, model)
    options = ["--by", "range", *(["--replay-time", "3s"] if session.quick else ["--replay"])]
    # It does its imports meanwhile, and touches the GPU only when its input ends.
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as waiting:
        profile = Profiled(session, f"{model}-replay", program, options)
        replayed = json.loads(profile.output.splitlines()[-1])
        closure, replay = profile.result["closure"], profile.result["replay"] or {}
        miss = None if closure is None else abs(closure - 1)
        rows = [
            Row(f"{model}, replay: closure is off by", "%", miss, 0.05),
            Row(f"{model}, replay: time that was measured", "%", replay.get("replayed_share")),
        ]
        session.save(rows, replayed=replayed, replay_profile=profile.summary())
        alone = json.loads(waiting.communicate()[0].splitlines()[-1])
    is_identical = float(replayed["hash"] == alone["hash"])
    rows += [
        Row(f"{model}, replay: time added", "s", replayed["seconds"] - alone["seconds"], 20),
        Row(f"{model}, replay: output is bit-identical", "%", is_identical, at_least=1),
    ]
    session.save(rows, alone=alone)

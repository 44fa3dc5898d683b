"""GPT-2 with replay, and the slowdown of tracing alone."""

import json

import training
from harness.results import Row
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    rows, alone = training.replay_rows(session, "gpt2")
    if session.quick:
        return
    profile = Profiled(session, "gpt2", training.command(session, "gpt2"))
    traced = json.loads(profile.output.splitlines()[-1])
    is_identical = float(traced["hash"] == alone["hash"])
    rows += [
        Row("gpt2: slowdown", "%", traced["step_seconds"] / alone["step_seconds"] - 1, 0.01),
        Row("gpt2: output is bit-identical", "%", is_identical, at_least=1),
    ]
    session.save(rows, traced=traced, profile=profile.summary())

"""Each layer's energy in a profile of its model, against that of the layer alone."""

import json
import subprocess
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from profiled import Profiled

WAYS = {"default": ["--counters", "auto"], "replay": ["--replay", "--replay-time", "6s"]}


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("planted.py"))]
    alone = json.loads(subprocess.check_output([*program, "alone", str(session.gpu)]))
    rows, found = [], {}
    session.save([], alone=alone)
    for how, options in WAYS.items():
        profile = Profiled(session, f"planted-{how}", [*program, "together"], options)
        modules = {row["name"]: row for row in profile.result["modules"]}
        for name, loop in alone.items():
            layer, phase = name.split()
            row = modules[f"Planted.{layer}"]
            joules = row["joules"] * row[f"{phase}_share"] / int(profile.output)
            found[f"{name}, {how}"] = joules
            error = abs(joules / (loop["watts"] * loop["seconds"]) - 1)
            rows.append(Row(f"planted {name}, {how}: error", "%", error, 0.1))
        session.save(rows, profiled_joules=found, **{how: profile.summary()})

"""Each layer's energy in a profile of its model, against that of the layer alone."""

import json
import subprocess
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("planted.py"))]
    alone = json.loads(subprocess.check_output([*program, "alone", str(session.gpu)]))
    rows, found = [], {}
    for how, options in (("plain", []), ("replay", ["--replay"])):
        profile = Profiled(session, f"planted-{how}", [*program, "together"], options)
        modules = {row["name"]: row for row in profile.result["modules"]}
        for name, expected in alone.items():
            layer, phase = name.split()
            row = modules[f"Planted.{layer}"]
            joules = row["joules"] * row[f"{phase}_share"] / int(profile.output)
            found[f"{name}, {how}"] = joules
            rows.append(Row(f"planted {name}, {how}: error", "%", abs(joules / expected - 1), 0.1))
        session.save(rows, alone_joules=alone, profiled_joules=found)

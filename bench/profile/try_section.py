"""What `advise --try` proves for examples/train.py."""

import json
import subprocess
import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).resolve().parents[2] / "examples" / "train.py")]
    command = [session.gpuerg, "advise", "--try", "--json", "--", *program]
    result = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    rows = [Row("advise --try: time", "s", result["wall_seconds"])]
    parts = [(f"{each['change']} ({each['outcome']})", each) for each in result["trials"]]
    for name, part in (*parts, ("all that were kept", result)):
        saving = part.get("saving") or {}
        what = f"advise --try: {name}"
        rows.append(Row(what, "%", saving.get("energy"), ours_error=saving.get("energy_error")))
    session.save(rows, result=result)

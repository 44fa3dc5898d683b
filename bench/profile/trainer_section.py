"""What GPT-2 in Trainer saves by following its findings, and nothing else."""

import sys
from pathlib import Path

from harness.results import Row
from harness.session import Session
from profiled import Profiled
from slices import waste_in


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("trainer.py"))]
    before = Profiled(session, "trainer", program, ["--no-names"]).result
    codes = [each["code"] for each in waste_in(before)]
    session.save([], found=before["findings"], before=before["steady_step"])
    after = Profiled(session, "trainer-mended", [*program, *codes], ["--no-names"]).result
    old, new = before["steady_step"], after["steady_step"]
    promised = sum(each["saving_joules"] for each in waste_in(before)) / old["repeats"]
    row = Row(
        f"GPT-2 in Trainer: fewer joules a step, after {', '.join(codes)}",
        "%",
        1 - new["joules"] / old["joules"],
        at_least=0.35,
        peer=promised / old["joules"],
        peer_name="promised",
    )
    session.save([row], left=after["findings"], after=new)

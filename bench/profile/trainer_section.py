"""What GPT-2 in Trainer saves by following its findings, and nothing else."""

import sys
from pathlib import Path

from harness.child import Child
from harness.reference import Counter
from harness.results import Row
from harness.session import Session
from mending import measure_step, plan, unfollowed
from profiled import Profiled
from slices import waste_in

CHANGES = {
    ("unfused_elementwise", "in a row"): "gelu",
    ("unfused_elementwise", "loss"): "loss",
    ("unaligned_matmul", ""): "padding",
    ("unfused_optimizer", ""): "fused",
    ("idle_gaps", ""): "workers",
}


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("trainer.py"))]
    child = Child([*program, "serve"])  # it touches the GPU only once it is asked
    profile = Profiled(session, "trainer", program, ["--no-names", "--counters=off"]).result
    found = waste_in(profile)
    changes, counter = plan(found, CHANGES), Counter(session.gpu)
    before = measure_step(counter, child, "")
    details = {"found": found, "unfollowed": unfollowed(found, changes), "before": before}
    session.save([], profiled_step=profile.get("steady_step"), **details)
    after = measure_step(counter, child, " ".join(changes))
    row = Row(
        f"GPT-2 in Trainer: fewer joules a step, after {', '.join(changes)}",
        "%",
        1 - after["joules"] / before["joules"],
        at_least=0.35,
        peer=sum(each["work_saving_share"] for made in changes.values() for each in made),
        peer_name="promised",
    )
    session.save([row], after=after)
    child.finish()

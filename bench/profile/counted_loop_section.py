"""The fixed loop of six kernels, with counters and without."""

import counted
import isolated
from harness.session import Session


def run(session: Session) -> None:
    alone = isolated.references(session, "alone")
    profile = counted.sampled(session, [session.program("kernel_mix"), "loop", "4"])
    bare = counted.without_counts(session.gpuerg, profile.recording)
    rows = []
    for what, result, target in (("counters", profile.result, 0.05), ("no counters", bare, 0.1)):
        pairs = [(row, alone[row["name"]]) for row in result["kernels"] if row["name"] in alone]
        rows += counted.score(f"loop, {what}", result, pairs, target)
    session.save(rows)

"""The fixed loop of six kernels, with counters and without."""

import counted
import isolated
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    program = [session.program("kernel_mix"), "loop", "2" if session.quick else "5"]
    alone = isolated.references(session)["alone"]
    rows = []
    for when, target in (("auto", 0.05), ("off", 0.1)):
        profile = Profiled(session, f"loop-{when}", program, ["--counters", when])
        pairs = [(profile.kernels[name], watts) for name, watts in alone.items()]
        rows += counted.score(f"loop, counters {when}", profile.result, pairs, target)
        session.save(rows)

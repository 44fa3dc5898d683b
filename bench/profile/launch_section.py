"""What tracing adds to the launch of an empty kernel."""

import subprocess

from harness.results import Row
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    program = [session.program("kernel_mix"), "empty"]
    before = float(subprocess.check_output(program))
    profile = Profiled(session, "launch", program, keeps_recording=False)
    alone = (before + float(subprocess.check_output(program))) / 2
    added = float(profile.output) - alone
    session.save(
        [Row("added to a launch", "µs", added, 2.5e-6, peer=alone, peer_name="launch alone")],
        launches=profile.kernels["empty"]["calls"],
        dropped=profile.result["dropped_records"],
    )

"""A random mix of six kernels, without replay."""

from dataclasses import asdict

import isolated
from harness.results import Row
from harness.session import Session
from profiled import Profiled

LEAST_SHARE, TOLERANCE, TOLERANCE_WATTS = 0.05, 0.05, 10


def run(session: Session) -> None:
    seconds = "3" if session.quick else "30"
    profile = Profiled(session, "mix", [session.program("kernel_mix"), "mix", seconds])
    kernels = isolated.compare(session, profile)
    rows = [
        Row(
            f"mix: {kernel.name} against {kernel.alone_watts:.0f} W alone",
            "%",
            kernel.miss_watts / kernel.alone_watts,
            max(TOLERANCE, TOLERANCE_WATTS / kernel.alone_watts)
            if kernel.share > LEAST_SHARE
            else None,
            peer=abs(profile.result["work"]["mean_watts"] / kernel.alone_watts - 1),
            peer_name="time share",
        )
        for kernel in kernels
    ]
    rows.append(Row("mix: error bars that hold", "%", isolated.held(kernels)))
    session.save(rows, kernels=[asdict(kernel) for kernel in kernels], profile=profile.summary())

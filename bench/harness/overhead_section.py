"""What a region and a launch cost the thread that makes them."""

import statistics
import subprocess
from collections import defaultdict

from .results import Row
from .session import Session

REGION_ROW = "region: begin, end and release"
LAUNCH_ROWS = {
    "launch": ("erg_launch", 1.05),
    "launch_no_context": ("erg_launch, no context current", 1.05),
    "span": ("erg_launch_span", 2.5),
    "span_no_context": ("erg_launch_span, no context current", 2.5),
}


def timings(program: str) -> dict[str, dict[str, float]]:
    """Summarises the "NAME SECONDS" lines that a program prints."""
    rounds = defaultdict(list)
    for line in subprocess.check_output([program], text=True).splitlines():
        name, seconds = line.split()
        rounds[name].append(float(seconds))
    return {
        name: {"median": statistics.median(times), "mean": statistics.fmean(times)}
        for name, times in rounds.items()
    }


def run(session: Session) -> None:
    seconds = timings(session.program("region_cost"))
    rows = [Row(REGION_ROW, "µs", seconds["region"]["median"], at_most=1e-6)]
    session.save(rows, seconds=seconds)

    seconds |= timings(session.program("launch_cost"))
    raw = seconds["raw"]["median"]
    for way, (what, factor) in LAUNCH_ROWS.items():
        ours = seconds[way]["median"]
        rows.append(Row(what, "µs", ours, factor * raw, peer=raw, peer_name="cuLaunchKernel"))
    session.save(rows, seconds=seconds)

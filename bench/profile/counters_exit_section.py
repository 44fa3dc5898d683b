"""Programs that end at each stage of a window of the counters, in each way."""

import time

from harness.results import Row
from harness.session import Session
from profiled import Profiled

# A first window's calls take from about 0.1 to 1.1 s after the first kernel.
ENDINGS = [(0.2, "exit"), (0.4, "exit"), (0.7, "exit"), (0.85, "exit"), (1.0, "exit")]
ENDINGS += [(0.7, "destroy"), (0.7, "quit")]


def run(session: Session) -> None:
    crashes, waits, rounds, sampled = [], [], [], 0
    for seconds, ending in ENDINGS:
        program = ["sh", "-c", '"$@"; echo $?', "sh", session.program("counters_stress")]
        program += [str(seconds), ending]
        options = ["--counters", "on", "--no-names"]
        profile = Profiled(session, f"{ending}-{seconds}", program, options, False)
        *figures, status = map(float, profile.output.split())
        if status:
            crashes.append((seconds, ending, status))
        if figures:
            rounds.append(figures[1])
            waits.append(time.monotonic() - figures[2])
        sampled += profile.result["causes"] is not None
        rows = [
            Row("counters: programs that crashed", "x", len(crashes), 0),
            Row("counters: programs that were sampled", "x", sampled, at_least=2),
            Row("counters: longest wait after the end", "s", max(waits, default=None), 3),
            Row("counters: longest round of 5 ms", "s", max(rounds, default=None)),
        ]
        session.save(rows, crashes=crashes)
    if crashes or sampled < 2:
        raise RuntimeError(f"{sampled} were sampled, and these crashed: {crashes}")

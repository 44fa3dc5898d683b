"""The time that a PyTorch training loop loses to the reads of `gpuerg run`.

Whole phases of training differ by more than the target, which blurs the `training` section. Between
its reads gpuerg sleeps, so this one compares the steps that a read fell into with the others.
"""

import math
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from .child import SLEEPER, Child
from .results import Row
from .session import Session
from .training_section import step_seconds, transformer_step

COUNTER_READING = 1
# The samples and the GPU's state are fetched right after the counter.
ROUND_SECONDS = 0.005


def counter_reads(recording: Path) -> list[tuple[float, float]]:
    with closing(sqlite3.connect(recording)) as database:
        query = "SELECT start_seconds, end_seconds FROM readings WHERE kind = ?"
        return database.execute(query, (COUNTER_READING,)).fetchall()


def run(session: Session) -> None:
    step = transformer_step()
    step_seconds(step)
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "beside.db")
        command = [session.gpuerg, "run", "--record", str(recording), "--", *SLEEPER]
        child = Child(command, quiet=True)
        step_seconds(step)  # gpuerg's start-up is not its running cost
        edges = [time.monotonic()]
        while edges[-1] < edges[0] + (3 if session.quick else 15):
            step()
            edges.append(time.monotonic())
        child.finish()
        reads = counter_reads(recording)

    struck: list[float] = []
    spared: list[float] = []
    for start, end in pairwise(edges):
        is_struck = any(a < end and b + ROUND_SECONDS > start for a, b in reads)
        (struck if is_struck else spared).append(end - start)
    part = len(struck) / (edges[-1] - edges[0])
    lost = statistics.fmean(struck) - statistics.fmean(spared)
    error = 2.1 * math.hypot(*(statistics.stdev(s) / math.sqrt(len(s)) for s in (struck, spared)))
    row = Row("run: training lost to its reads", "%", lost * part, 0.005, ours_error=error * part)
    session.save([row], struck_step_seconds=struck, spared_step_seconds=spared)

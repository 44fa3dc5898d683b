#!/usr/bin/env python3
"""score_trace.py BUILD TRACE: divides a recorded H100's energy among three programs. Needs no GPU.

TRACE holds samples.csv, NVML's utilisation.csv, and batches.csv with each program's equal batches.
Each ran alone for 2.2 s from 0, 2.5 and 5 s, which gives the reference.
"""

import csv
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import offline
from offline import (
    AWAKE,
    CONTEXT,
    HOLDER,
    HOLDER_MEMORY,
    HOLDER_USE,
    POWER,
    QUEUED,
    UTILIZATION,
    Reading,
)

PHASES = {"random spells": (8.3, 38.85), "all at once": (38.85, 48.3)}
SAMPLED_H100 = (False, False, True, 0, 0, 0, 0.02, 0.0132, 0, 0.0032, 700)
WATCH_SECONDS, LEAST_LOAD = 0.025, 0.3  # as in the sampler
Table = list[list[float]]


def read(path: Path) -> Table:
    return [list(map(float, row)) for row in list(csv.reader(path.read_text().splitlines()))[1:]]


class Trace:
    def __init__(self, folder: Path) -> None:
        names = ("samples", "utilisation", "batches")
        self.samples, self.polls, self.batches = (read(folder / f"{name}.csv") for name in names)
        self.pids = list(dict.fromkeys(batch[0] for batch in self.batches))
        self.idle_watts = self.watts(7.6, 8.4)

    def watts(self, start: float, end: float) -> float:
        return statistics.fmean(mw for t, mw in self.samples if start <= t < end) / 1e3

    def reference(self, pid: float, start: float, end: float) -> float:
        own = [batch[1:] for batch in self.batches if batch[0] == pid]
        alone = [times for times in own if own[0][0] + 0.3 < times[0] < own[0][0] + 2.1]
        first, last = alone[0][0], alone[-1][1]
        each = (self.watts(first, last) - self.idle_watts) * (last - first) / len(alone)
        return each * sum(start <= times[0] < end for times in own)

    def awake(self, pid: float) -> list[tuple[float, float]]:
        """The trace has no CPU clocks. This is what they would show of a program that spins during
        its batches and sleeps between them."""
        spun: dict[int, float] = defaultdict(float)
        for _, start, end in (batch for batch in self.batches if batch[0] == pid):
            for n in range(int(start / WATCH_SECONDS), int(end / WATCH_SECONDS) + 1):
                spun[n] += min(end / WATCH_SECONDS, n + 1) - max(start / WATCH_SECONDS, n)
        return [(n * WATCH_SECONDS, (n + 1) * WATCH_SECONDS) for n in spun if spun[n] > LEAST_LOAD]

    def readings(self, own: float, tellers: list[float], watches: bool = False) -> list[Reading]:
        program = {pid: 0 if pid == own else pid for pid in self.pids}
        found = [Reading(POWER, t, t, mw / 1e3) for t, mw in self.samples]
        for i, (t, pid, percent, memory) in enumerate(self.polls):
            if i % 5 == 0:
                found += [Reading(CONTEXT, t, t, each) for each in program.values()]
            found += [Reading(UTILIZATION, t, t, percent / 100)]
            found += [Reading(HOLDER, t, t, program[pid]), Reading(HOLDER_USE, t, t, percent / 100)]
            found += [Reading(HOLDER_MEMORY, t, t, memory / 100)]
        found += [Reading(QUEUED, a, b, program[p]) for p, a, b in self.batches if p in tellers]
        for pid in self.pids if watches else []:
            found += [Reading(AWAKE, *times, program[pid]) for times in self.awake(pid)]
        return sorted(found, key=lambda reading: float(reading.end))


def main(build: Path, folder: Path) -> None:
    trace = Trace(folder)

    def estimate(pid: float, tellers: list[float], watches: bool = False) -> list[offline.Estimate]:
        readings = trace.readings(pid, tellers, watches)
        return offline.estimate(build, SAMPLED_H100, readings, PHASES.values())

    def by_utilisation(pid: float) -> list[offline.Estimate]:
        readings = trace.readings(pid, [])
        return [offline.by_utilisation(readings, trace.idle_watts, *t) for t in PHASES.values()]

    methods = {
        "by utilisation": [by_utilisation(pid) for pid in trace.pids],
        "polls alone": [estimate(pid, []) for pid in trace.pids],
        "polls and sleep": [estimate(pid, [], watches=True) for pid in trace.pids],
        "its own timeline": [estimate(pid, [pid]) for pid in trace.pids],
        "all timelines": [estimate(pid, trace.pids) for pid in trace.pids],
    }
    for i, (phase, times) in enumerate(PHASES.items()):
        truths = [trace.reference(pid, *times) for pid in trace.pids]
        print(f"{phase}: {', '.join(f'{truth:.0f}' for truth in truths)} J")
        for method, programs in methods.items():
            found = [program[i] for program in programs]
            each = ", ".join(f"{joules:.0f} ± {error:.0f}" for joules, error in found)
            print(f"  {method:17} {offline.misplaced(found, truths):6.1%} misplaced: {each} J")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

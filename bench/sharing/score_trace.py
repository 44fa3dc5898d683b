#!/usr/bin/env python3
"""score_trace.py BUILD TRACE: divides a recorded H100's energy among three programs. Needs no GPU.

TRACE holds samples.csv, NVML's utilisation.csv, and batches.csv with each program's equal batches.
Each ran alone for 2.2 s from 0, 2.5 and 5 s, which gives the reference.
"""

import csv
import statistics
import sys
from pathlib import Path

import offline
from offline import CONTEXT, HOLDER, HOLDER_USE, POWER, QUEUED, UTILIZATION, Reading

PHASES = {"random spells": (8.3, 38.85), "all at once": (38.85, 48.3)}
SAMPLED_H100 = (False, False, True, 0, 0, 0, 0.02, 0.0132, 0, 0.0032, 700)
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

    def readings(self, own: float, tellers: list[float]) -> list[Reading]:
        program = {pid: 0 if pid == own else pid for pid in self.pids}
        found = [Reading(POWER, t, t, mw / 1e3) for t, mw in self.samples]
        for i, (t, pid, percent, _) in enumerate(self.polls):
            if i % 5 == 0:
                found += [Reading(CONTEXT, t, t, each) for each in program.values()]
            found += [Reading(UTILIZATION, t, t, percent / 100)]
            found += [Reading(HOLDER, t, t, program[pid]), Reading(HOLDER_USE, t, t, percent / 100)]
        found += [Reading(QUEUED, a, b, program[p]) for p, a, b in self.batches if p in tellers]
        return sorted(found, key=lambda reading: float(reading.end))


def main(build: Path, folder: Path) -> None:
    trace = Trace(folder)

    def estimate(pid: float, tellers: list[float]) -> list[offline.Estimate]:
        return offline.estimate(build, SAMPLED_H100, trace.readings(pid, tellers), PHASES.values())

    def by_utilisation(pid: float) -> list[offline.Estimate]:
        readings = trace.readings(pid, [])
        return [offline.by_utilisation(readings, trace.idle_watts, *t) for t in PHASES.values()]

    methods = {
        "by utilisation": [by_utilisation(pid) for pid in trace.pids],
        "polls alone": [estimate(pid, []) for pid in trace.pids],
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

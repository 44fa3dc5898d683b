"""A made-up board that gives its programs turns as an H100 does: each runs what it has queued, for
one slice at most, and a change of program takes time in which it is busy but draws little."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from offline import AWAKE, CONTEXT, HOLDER, HOLDER_MEMORY, HOLDER_USE, POWER, UTILIZATION, Reading

TICK, IDLE_WATTS = 0.1, 120
SENSOR = (False, False, True, 0, 0, 0, TICK, 0, 0, 0, 700)
SLICE, LEAST_TURN, SWITCH_WATTS = 2e-3, 2e-4, 50


@dataclass
class Program:
    """In its spells it queues a batch of `work` seconds, evenly over `launching`, and waits."""

    watts: float
    memory: float
    work: float
    launching: float
    spells: Sequence[tuple[float, float]]


def run(
    programs: Sequence[Program], seconds: float, switch: float, chance: random.Random
) -> tuple[list[Reading], list[float]]:
    """Returns the readings, with programs from 1, and what each one's work costs above idle."""
    ids = range(len(programs))
    joules, began, done = ([0.0 for _ in ids] for _ in range(3))
    readings: list[Reading] = []
    time = busy = memory = 0.0
    holder = 0
    for step in range(round(seconds / TICK * 4)):
        start, end = time, (step + 1) * TICK / 4
        if step % 4 == 0:
            drawn, tick_start = 0.0, time
            levels = [chance.gauss(1, 0.03) for _ in ids]
        awake = [p for p in ids if any(a <= start < b for a, b in programs[p].spells)]
        while time < end:
            for p in sorted(awake, key=lambda p: (p - holder - 1) % len(ids)):
                each = programs[p]
                queued = each.work * min((time - began[p]) / each.launching, 1) - done[p]
                if queued >= min(LEAST_TURN, each.work - done[p]):
                    break
            else:
                time += LEAST_TURN / 4
                continue
            turn, lost = min(queued, SLICE), switch * (p != holder)
            holder, time, busy = p, time + lost + turn, busy + lost + turn
            joules[p] += levels[p] * each.watts * turn
            drawn += levels[p] * each.watts * turn + SWITCH_WATTS * lost
            memory += levels[p] * each.memory * (lost + turn)
            done[p] += turn
            if done[p] >= each.work - 1e-9:
                began[p], done[p] = time, 0
        readings += [Reading(AWAKE, end - TICK / 4, end, p + 1) for p in awake]
        if step % 40 == 0:
            readings += [Reading(CONTEXT, end, end, p + 1) for p in ids]
        if step % 4 == 3:
            watts = IDLE_WATTS + drawn / (time - tick_start)
            readings.append(Reading(POWER, end - TICK / 2, end - TICK / 2, watts))
        if step % 8 == 7:
            use, used = (min(round(each / (2 * TICK), 2), 1) for each in (busy, memory))
            polled = {HOLDER: holder + 1, HOLDER_USE: use, HOLDER_MEMORY: used, UTILIZATION: use}
            readings += [Reading(kind, end, end, value) for kind, value in polled.items()]
            busy = memory = 0
    return sorted(readings, key=lambda reading: float(reading.end)), joules

#!/usr/bin/env python3
"""simulate.py BUILD [BOARDS]: divides made-up boards, to see that the method fits beyond a trace.

Each has two to four programs of random powers, uses of the memory and spells, for 30 s. Their
levels wander by 2 or 15%, and on half the boards a set draws about 8% more or less than its parts.
There all turns are of one length. On the later boards they follow from what each program queues.
"""

import random
import statistics
import sys
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

import offline
import time_slices
from offline import AWAKE, CONTEXT, HOLDER, HOLDER_MEMORY, HOLDER_USE, POWER, UTILIZATION, Reading

STEP, STEPS, TICK, POLL, IDLE_WATTS = 0.025, 1280, 4, 8, 120
SENSOR = (False, False, True, 0, 0, 0, TICK * STEP, 0, 0, 0, 700)
# Whether a program is awake, from whether it has work, and whether its host has some of its own.
Habit = Callable[[bool, bool], bool]
HABITS: dict[str, Habit] = {
    "awake just when they have work": lambda busy, _: busy,
    "and half of the other time": lambda busy, on_host: busy or on_host,
    "always awake": lambda *_: True,
    "asleep while they wait": lambda busy, _: busy and random.random() < 0.2,
}


def spells(scale: int) -> list[bool]:
    busy = [False] * random.randint(80, 120)
    while len(busy) < STEPS:
        busy += [not busy[-1]] * random.randint(4 * scale, 60 * scale)
    return busy[:STEPS]


def make_board(seed: int, habit: Habit) -> tuple[list[Reading], list[float]]:
    """Returns the readings, with programs from 1, and each one's joules above idle."""
    random.seed(seed)
    programs, scale = range(random.randint(2, 4)), random.choice([1, 1, 3])
    wander, company = random.choice([0.02, 0.15]), random.choice([0, 0.08])
    powers = [random.uniform(20, 550) for _ in programs]
    memory = [random.choice([0.01, random.random(), random.random()]) for _ in programs]
    busy, on_host = ([spells(scale) for _ in programs] for _ in range(2))
    readings, joules, holder = [], [0.0 for _ in programs], 0
    factors: dict[tuple[int, ...], float] = {}
    watts, memory_uses, uses = [], [], []
    for step in range(STEPS):
        time = (step + 1) * STEP
        if step % POLL == 0:
            levels = [random.gauss(1, wander) for _ in programs]
        active = tuple(p for p in programs if busy[p][step])
        factor = factors.setdefault(active, random.gauss(1, company) if len(active) > 1 else 1)
        drawn = {p: factor * levels[p] * powers[p] / len(active) for p in active}
        for p in active:
            joules[p] += drawn[p] * STEP
        watts.append(IDLE_WATTS + sum(drawn.values()))
        memory_uses.append(sum(levels[p] * memory[p] / len(active) for p in active))
        uses.append(bool(active))
        holder = random.choice(active) if active else holder
        if step % 40 == 0:
            readings += [Reading(CONTEXT, time, time, p + 1) for p in programs]
        if step % TICK == seed % TICK and step >= TICK:
            mean = statistics.fmean(watts[-TICK:]) * random.gauss(1, 0.015)
            readings.append(Reading(POWER, time - TICK * STEP / 2, time - TICK * STEP / 2, mean))
        if step % POLL == POLL - 1:
            use, used = (min(statistics.fmean(each[-POLL:]), 1) for each in (uses, memory_uses))
            polled = {HOLDER: holder + 1, HOLDER_USE: use, HOLDER_MEMORY: used, UTILIZATION: use}
            readings += [Reading(kind, time, time, value) for kind, value in polled.items()]
    for p in programs:
        awake = [(step // POLL, habit(busy[p][step], on_host[p][step])) for step in range(STEPS)]
        start = 0.0
        for (_, is_awake), run in groupby(awake):
            end = start + len(list(run)) * STEP
            readings += [Reading(AWAKE, start, end, p + 1)] if is_awake else []
            start = end
    return sorted(readings, key=lambda reading: float(reading.end)), joules


def sliced_board(seed: int, plan: str) -> tuple[list[Reading], list[float]]:
    """Batches last 0.1 to 50 ms, and a third of the programs queue slower than the board works."""
    chance, programs = random.Random(seed), []
    for p in range(chance.randint(2, 3 if plan == "staggered" else 4)):
        spells, end = [], chance.uniform(1, 2)
        while (start := end + chance.uniform(0.1, 1.5)) < 29:
            end = start + chance.uniform(0.1, 1.5)
            spells.append((start, end))
        if plan != "spells":
            spells = [(2 + 3 * p, 24 + 3 * p) if plan == "staggered" else (2, 30)]
        work = 1e-4 * 500 ** chance.random()
        launching = work / chance.uniform(0.1, 0.7) if chance.random() < 1 / 3 else 2e-5
        memory = chance.choice([0.01, chance.random(), chance.random()])
        programs.append(
            time_slices.Program(chance.uniform(20, 550), memory, work, launching, spells)
        )
    return time_slices.run(programs, STEPS * STEP, chance.uniform(5e-5, 3e-4), chance)


def sleepless_board(seed: int) -> tuple[list[Reading], list[float]]:
    readings, joules = sliced_board(seed, "spells")
    return [each for each in readings if each.kind != AWAKE], joules


BOARDS: dict[str, Callable[[int], tuple[list[Reading], list[float]]]] = {
    **{name: partial(make_board, habit=habit) for name, habit in HABITS.items()},
    "unequal turns, in spells": partial(sliced_board, plan="spells"),
    "the same, from polls alone": sleepless_board,
    "starting and ending 3 s apart": partial(sliced_board, plan="staggered"),
    "never apart": partial(sliced_board, plan="together"),
}


def main(build: Path, boards: int) -> None:
    for name, make in BOARDS.items():
        misplaced, held = [], []
        for seed in range(boards):
            readings, truths = make(seed)
            views = (offline.seen_by(p + 1, readings) for p in range(len(truths)))
            whole = [(1, STEPS * STEP - 0.1)]
            found = [offline.estimate(build, SENSOR, view, whole)[0] for view in views]
            misplaced.append(offline.misplaced(found, truths))
            held += [abs(a - b) <= error for (a, error), b in zip(found, truths, strict=True)]
        print(
            f"{name:31} misplaced: {statistics.fmean(misplaced):.1%}, at worst {max(misplaced):.1%}"
            f"; {sum(held)} of {len(held)} intervals hold"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 40)

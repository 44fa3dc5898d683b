"""The library's estimator, for a program's own energy in chosen stretches of its readings."""

import ctypes
import math
from collections.abc import Iterable, Sequence
from ctypes import byref, c_bool, c_double, c_int, c_size_t, c_void_p
from itertools import pairwise
from pathlib import Path

COUNTER, POWER, UTILIZATION = 1, 2, 5
CONTEXT, HOLDER, HOLDER_USE, QUEUED, HOLDER_MEMORY, AWAKE = range(8, 14)
Estimate = tuple[float, float]  # joules above idle, and their error


class Model(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("has", c_bool * 3), ("figures", c_double * 9))


class Reading(ctypes.Structure):
    _fields_ = (("kind", c_int), ("start", c_double), ("end", c_double), ("value", c_double))


class Energy(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("figures", c_double * 15))


def estimate(
    build: Path,
    sensor: Sequence[float],
    readings: Sequence[Reading],
    phases: Iterable[tuple[float, float]],
) -> list[Estimate]:
    """`sensor` has the members of erg_sensor_model, from `has_counter` to the power limit."""
    library = ctypes.CDLL(str(build / "lib" / "libgpuerg.so"))

    def call(name: str, *arguments: object) -> None:
        if getattr(library, f"erg_analysis_{name}")(*arguments):
            raise RuntimeError(f"erg_analysis_{name} failed")

    analysis, spans, found = c_void_p(), [], []
    model = Model(ctypes.sizeof(Model), tuple(sensor[:3]), tuple(sensor[3:]))
    call("create", byref(model), byref(analysis))
    for start, end in phases:
        spans.append(c_size_t())
        call("add_span", analysis, None, c_double(start), c_double(end), byref(spans[-1]))
    call("add_readings", analysis, (Reading * len(readings))(*readings), c_size_t(len(readings)))
    for span in spans:
        energy = Energy(ctypes.sizeof(Energy))
        call("own_energy", analysis, span, byref(energy))
        found.append((energy.figures[2], energy.figures[1]))
    library.erg_analysis_destroy(analysis)
    return found


def without_hindsight(
    build: Path, sensor: Sequence[float], readings: Sequence[Reading], start: float, end: float
) -> Estimate:
    """Each second is divided 0.4 s after its end, and for good, much as `serve` and `watch` do."""
    edges = [*(start + n for n in range(math.ceil(end - start))), end]
    parts = [
        estimate(build, sensor, [r for r in readings if r.end < times[1] + 0.4], [times])[0]
        for times in pairwise(edges)
    ]
    return sum(joules for joules, _ in parts), sum(error for _, error in parts)


def seen_by(program: int, readings: Iterable[Reading]) -> list[Reading]:
    """The readings as that program would have them, to which it is number 0."""
    naming = (CONTEXT, HOLDER, QUEUED, AWAKE)
    return [
        Reading(r.kind, r.start, r.end, 0) if r.kind in naming and r.value == program else r
        for r in readings
    ]


def misplaced(estimates: Sequence[Estimate], truths: Sequence[float]) -> float:
    pairs = zip(estimates, truths, strict=True)
    return sum(abs(joules - truth) for (joules, _), truth in pairs) / sum(truths)


def by_utilisation(readings: Sequence[Reading], idle: float, start: float, end: float) -> Estimate:
    """All the energy above idle of each poll that names the program, as Kepler divides it."""
    samples = [(each.start, each.value) for each in readings if each.kind == POWER]
    polls = [each for each in readings if each.kind == HOLDER and start <= each.start < end]
    joules = 0.0
    for poll in (poll for poll in polls if poll.value == 0):
        watts = [value for time, value in samples if poll.start - 0.2 <= time < poll.start]
        joules += 0.2 * (sum(watts) / len(watts) - idle) if watts else 0
    return joules, 0

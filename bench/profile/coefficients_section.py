"""Fits the joules of each hardware count to loops of PyTorch's operations.

It prints them as src/model/attribution/costs.c has them. No program that is scored takes part.
"""

import contextlib
import json
import sqlite3
import sys
from pathlib import Path
from typing import Any

import numpy
from harness.results import Row
from harness.session import Session
from profiled import Profiled
from scipy.optimize import nnls

COUNTERS = (
    "tensor_cycles, instructions, l1_wavefronts, l2_sectors, dram_read_bytes, dram_written_bytes"
)
SETTLING_SECONDS = 0.08
MARGIN_SECONDS = 40e-6  # within the gap between two turns


def measure(recording: Path, times: dict[str, Any]) -> tuple[Any, Any, float]:
    """Each loop's counts a second and its watts above idle, and the idle watts."""
    with contextlib.closing(sqlite3.connect(recording)) as database:
        query = f"SELECT start_seconds, end_seconds, {COUNTERS} FROM counts"
        samples = numpy.array(database.execute(query).fetchall(), float)
        query = "SELECT start_seconds, value FROM readings WHERE kind = 2 AND device = 0"
        readings = numpy.array(database.execute(query).fetchall())

    def watts(start: float, end: float) -> float:
        inside = (readings[:, 0] > start + SETTLING_SECONDS) & (readings[:, 0] < end)
        return float(numpy.median(readings[inside, 1]))

    def rates(loop: dict[str, Any]) -> Any:
        per_call = []
        for start, end, calls in loop["turns"]:
            first, last = start - MARGIN_SECONDS, end + MARGIN_SECONDS
            inside = samples[(samples[:, 1] > first) & (samples[:, 0] < last)]
            if (inside[:, 1] - inside[:, 0]).sum() >= last - first:
                per_call.append(inside[:, 2:].sum(0) / calls)
        if not per_call:
            raise RuntimeError(f"no window saw {loop['family']} {loop['name']}")
        start, end, calls = loop["alone"]
        return numpy.median(per_call, 0) * calls / (end - start)

    idle = float(numpy.mean([watts(*rest) for rest in times["rests"]]))
    powers = numpy.array([watts(*loop["alone"][:2]) for loop in times["loops"]])
    return numpy.array([rates(loop) for loop in times["loops"]]), powers - idle, idle


def fit(rates: Any, watts: Any) -> Any:
    scales = rates.max(0)
    return nnls(rates / scales, watts)[0] / scales


def score(recording: Path, times: dict[str, Any]) -> tuple[list[Row], dict[str, Any]]:
    rates, watts, idle = measure(recording, times)
    families = numpy.array([loop["family"] for loop in times["loops"]])
    predicted, others = numpy.empty_like(watts), numpy.empty_like(watts)
    for family in set(families):
        left_out = families == family
        predicted[left_out] = rates[left_out] @ fit(rates[~left_out], watts[~left_out])
        others[left_out] = watts[~left_out].mean()
    errors = abs(predicted - watts) / (watts + idle)
    naive = abs(others - watts) / (watts + idle)
    deviation = float(numpy.linalg.norm(predicted - watts) / numpy.linalg.norm(watts))
    rows = [
        Row(
            f"a loop whose family was left out: {name} error",
            "%",
            float(summary(errors)),
            peer=float(summary(naive)),
            peer_name="the others' mean",
        )
        for name, summary in (("median", numpy.median), ("mean", numpy.mean), ("worst", numpy.max))
    ]
    joules = fit(rates, watts).tolist()
    listed = ", ".join(f"{each:.3g}" for each in joules)
    print(f"{{.joules = {{0, {listed}}}, .deviation = {deviation:.2f}}}")
    return rows, {"joules": joules, "rates": rates.tolist(), "watts": watts.tolist(), "idle": idle}


def run(session: Session) -> None:
    program = [sys.executable, str(Path(__file__).with_name("loops.py"))]
    profile = Profiled(session, "coefficients", program, ["--counters", "on", "--no-names"], False)
    rows, details = score(profile.recording, json.loads(profile.output.splitlines()[-1]))
    session.save(rows, **details)

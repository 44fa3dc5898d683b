"""Holds kernels' powers against a reference. Errors are weighted by energy."""

import contextlib
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

Result = Mapping[str, Any]
WARM_STEPS = 2


def key_of(row: Result) -> str:
    return f"{row['symbol']} {row['grid']} {row['block']}"


def replayed_watts(result: Result) -> dict[str, float]:
    """Of a profile by launch. Each is its loops' power, joined with that run's readings."""
    keys = defaultdict(list)  # replay parts a configuration's launches by their duration
    for row in result["kernels"]:
        keys[key_of(row)].append(row)
    watts = {}
    for key, rows in keys.items():
        seconds = sum(row["seconds"] for row in rows)
        if sum(row["seconds"] * (row["replayed_share"] or 0) for row in rows) > 0.9 * seconds:
            watts[key] = sum(row["joules"] for row in rows) / seconds
    return watts


def without_counts(gpuerg: str, recording: Path) -> Result:
    """The same run, by launch, as if no counters had been sampled."""
    bare = shutil.copy(recording, recording.with_name("bare.db"))
    with contextlib.closing(sqlite3.connect(bare)) as database, database:
        database.execute("DELETE FROM counts")
    command = [gpuerg, "report", "--json", "--by", "launch", str(bare)]
    return dict(json.loads(subprocess.check_output(command)))


def score(
    what: str, result: Result, pairs: list[tuple[Result, float]], target: float | None
) -> list[Row]:
    """`pairs` has rows of the result, each with its reference's watts. Without a target, the time
    share is the one."""
    if not pairs:
        raise RuntimeError(f"{what}: no kernel has a reference")
    joules = sum(row["seconds"] * watts for row, watts in pairs)
    error = by_time = held = width = 0.0
    for row, watts in pairs:
        miss = abs(row["mean_watts"] - watts) * row["seconds"]
        error += miss / joules
        by_time += abs(result["work"]["mean_watts"] - watts) * row["seconds"] / joules
        held += (miss <= row["joules_error"]) * row["seconds"] * watts / joules
        width += row["joules_error"] / joules
    return [
        Row(f"{what}: error", "%", error, target or by_time, peer=by_time, peer_name="time share"),
        Row(f"{what}: intervals that hold", "%", held, at_least=0.9),
        Row(f"{what}: half-width", "%", width, 0.15 if result["causes"] else None),
        Row(f"{what}: energy that has a reference", "%", joules / result["work"]["joules"]),
    ]


def against_replay(what: str, result: Result, replayed: Result) -> list[Row]:
    watts = replayed_watts(replayed)
    pairs = [(row, watts[key_of(row)]) for row in result["kernels"] if key_of(row) in watts]
    return score(what, result, pairs, 0.05 if result["causes"] else None)


def python(script: str, *arguments: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(script)), *arguments]


def slowdown(recording: Path, ends: list[float]) -> float | None:
    """Of a loop whose steps ended at those times, by its steps within the holds and outside."""
    with contextlib.closing(sqlite3.connect(recording)) as database:
        holds = database.execute("SELECT start_seconds, end_seconds FROM holds").fetchall()
    steps: dict[bool, list[float]] = {True: [], False: []}
    for start, end in pairwise(ends):
        steps[any(first < end and start < last for first, last in holds)].append(end - start)
    if not all(steps.values()):
        return None
    added = statistics.fmean(steps[True]) - statistics.fmean(steps[False])
    return added * len(steps[True]) / (ends[-1] - ends[0])


def sampled(session: Session, program: list[str]) -> Profiled:
    run = Profiled(session, session.name, program, ["--counters", "auto", "--by", "launch"])
    if not run.result["causes"]:
        raise RuntimeError(f"no counters were sampled: {run.result['warnings']}")
    return run


def measure(session: Session, program: list[str], replayable: list[str]) -> None:
    """`program` prints the `ends` of its steps. The reference comes first, and fills the caches of
    any compiler."""
    name = session.name
    replay = ["--replay-time", "4s" if session.quick else "10s", "--by", "launch", "--no-names"]
    reference = Profiled(session, f"{name}-replay", replayable, replay).result
    run = sampled(session, program)
    rows = against_replay(f"{name}, counters", run.result, reference)
    session.save(rows)
    bare = without_counts(session.gpuerg, run.recording)
    rows += against_replay(f"{name}, no counters", bare, reference)
    ends = json.loads(run.output.splitlines()[-1])["ends"][WARM_STEPS:]
    left_out, error = (
        run.result[key] / run.result["joules"]
        for key in ("sampling_joules", "sampling_joules_error")
    )
    rows += [
        Row(f"{name}, counters: time added", "%", slowdown(run.recording, ends), 0.005),
        Row(f"{name}, counters: energy left out", "%", left_out, 0.005, ours_error=error),
    ]
    session.save(rows)

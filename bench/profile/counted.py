"""Holds kernels' powers against a reference. Errors are weighted by energy."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

Result = Mapping[str, Any]


def key_of(row: Result) -> str:
    return f"{row['name']} {row['grid']}"


def replayed_watts(result: Result) -> dict[str, float]:
    """Of a profile by launch. Each is its loop's power, joined with that run's readings."""
    rows = [row for row in result["kernels"] if (row["replayed_share"] or 0) > 0.9]
    return {key_of(row): row["mean_watts"] for row in rows}


def score(
    what: str, result: Result, pairs: list[tuple[Result, float]], target: float | None
) -> list[Row]:
    """`pairs` has rows of the result, each with its reference's watts."""
    joules = sum(row["seconds"] * watts for row, watts in pairs)
    error = by_time = held = width = 0.0
    for row, watts in pairs:
        miss = abs(row["mean_watts"] - watts) * row["seconds"]
        error += miss / joules
        by_time += abs(result["work"]["mean_watts"] - watts) * row["seconds"] / joules
        held += (miss <= row["joules_error"]) * row["seconds"] * watts / joules
        width += row["joules_error"] / joules
    return [
        Row(f"{what}: error", "%", error, target, peer=by_time, peer_name="time share"),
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


def measure(session: Session, program: list[str], replayable: list[str] | None = None) -> None:
    """With counters, without them, and with replay."""
    name, by = session.name, ["--by", "launch"]
    on = Profiled(session, f"{name}-on", program, ["--counters", "auto", *by])
    if not on.result["causes"]:
        raise RuntimeError(f"no counters were sampled: {on.result['warnings']}")
    replay = ["--replay-time", "4s" if session.quick else "18s", *by]
    os.environ["GPUERG_REPLAY_EXPERIMENTAL"] = "1"  # only its powers are wanted
    reference = Profiled(session, f"{name}-replay", replayable or program, replay).result
    rows = against_replay(f"{name}, counters", on.result, reference)
    session.save(rows)
    off = Profiled(session, f"{name}-off", program, ["--counters", "off", *by], False)
    rows += against_replay(f"{name}, no counters", off.result, reference)
    seconds = [json.loads(run.output.splitlines()[-1])["seconds"] for run in (on, off)]
    joules = [run.result["work"]["joules"] for run in (on, off)]
    rows += [
        Row(
            f"{name}, counters: change in the loop's time", "%", seconds[0] / seconds[1] - 1, 0.005
        ),
        Row(
            f"{name}, counters: change in the work's energy", "%", joules[0] / joules[1] - 1, 0.005
        ),
    ]
    session.save(rows)

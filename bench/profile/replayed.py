"""Replay of a program that prints as train.py does, against the same run without gpuerg."""

import contextlib
import json
import socket
import sqlite3
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

SECONDS = 10
SHOWN_REASONS = 4


def script(name: str, *arguments: str) -> list[str]:
    return [str(Path(__file__).with_name(name)), *arguments]


def torchrun(ranks: str, *arguments: str) -> list[str]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        place = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", ranks, *place]
    return [*launcher, *script("train_ddp.py", *arguments)]


def missed_by_reason(kernels: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The shares of the work's time that were not measured, the largest first."""
    total = sum(row["seconds"] for row in kernels)
    reasons: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in kernels:
        unsaid = "too light, or launched once" if row["kind"] == "kernel" else "a copy or memset"
        if share := row["seconds"] * (1 - (row["replayed_share"] or 0)) / total:
            reasons[row["replay_failure"] or unsaid][row["name"]] += share
    missed: list[dict[str, Any]] = [
        {"reason": reason, "share": sum(shares.values()), "kernels": shares}
        for reason, shares in reasons.items()
    ]
    return sorted(missed, key=lambda each: -each["share"])


def loops_of(profile: Profiled) -> int:
    """With those that were rejected afterwards, since they too had to be undone."""
    with contextlib.closing(sqlite3.connect(profile.recording)) as database:
        return int(database.execute("SELECT count(*) FROM replays WHERE launches").fetchone()[0])


def measure(
    session: Session,
    name: str,
    program: Sequence[str],
    twin: Sequence[str] = (),
    is_scored: bool = True,
    is_twin_first: bool = False,
) -> tuple[list[Row], dict[str, Any], dict[str, Any], Profiled]:
    """Also returns what each run printed. `twin` runs without gpuerg, if the same command cannot
    run twice at once."""
    # Tracing takes time too, and replay may start its last loop just before its time is up.
    options = ["--replay-time", f"{SECONDS - 1}s" if is_scored and not session.quick else "1.5s"]
    # It does its imports meanwhile, and touches the GPU only when its input ends.
    with subprocess.Popen(
        twin or program, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as waiting:
        output = waiting.communicate()[0] if is_twin_first else b""
        try:
            profile = Profiled(session, name, program, options)
        except BaseException:
            waiting.terminate()
            raise
        replay, closure = profile.result["replay"] or {}, profile.result["closure"]
        loops, missed = loops_of(profile), missed_by_reason(profile.result["kernels"])
        rows = [
            Row(f"{name}: loops", "x", loops, at_least=1),
            Row(f"{name}: time in replays", "s", replay.get("seconds")),
        ]
        if is_scored:
            share = replay.get("replayed_share") or 0
            rows += [
                Row(f"{name}: work's time that was measured", "%", share, at_least=0.85),
                Row(f"{name}: closure is off by", "%", closure and abs(closure - 1)),
            ]
        for rank, each in enumerate(missed[:SHOWN_REASONS], 1):
            rows.append(Row(f"{name}: miss {rank}, {each['reason'][:70]}", "%", each["share"]))
        session.save(rows, profile=profile.summary(), missed=missed)
        if not is_twin_first:
            output = waiting.communicate()[0]
    if waiting.returncode:
        raise RuntimeError(f"the run without gpuerg ended with status {waiting.returncode}")
    alone = json.loads(output.splitlines()[-1])
    replayed = json.loads(profile.output.splitlines()[-1])
    # Without a loop, identical output would show nothing.
    is_identical = float(replayed["hash"] == alone["hash"]) if loops else None
    rows.append(Row(f"{name}: output is bit-identical", "%", is_identical, at_least=1))
    if is_scored:
        rows.append(
            Row(f"{name}: time added", "s", replayed["seconds"] - alone["seconds"], SECONDS)
        )
    session.save(rows, seconds={"alone": alone["seconds"], "replayed": replayed["seconds"]})
    return rows, alone, replayed, profile

"""Replay of a program that prints as train.py does, against the same run without gpuerg."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.results import Row
from harness.session import Session
from profiled import Profiled

SECONDS = 10


def script(name: str, *arguments: str) -> list[str]:
    return [str(Path(__file__).with_name(name)), *arguments]


def torchrun(ranks: str, *arguments: str) -> list[str]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        place = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", ranks, *place]
    return [*launcher, *script("train_ddp.py", *arguments)]


def measure(
    session: Session,
    name: str,
    program: Sequence[str],
    twin: Sequence[str] = (),
    is_scored: bool = True,
) -> tuple[list[Row], dict[str, Any], dict[str, Any]]:
    """Also returns what each run printed. `twin` runs without gpuerg, if the same command cannot
    run twice at once."""
    os.environ["GPUERG_REPLAY_EXPERIMENTAL"] = "1"
    # Replay may start its last loop just before its time is up.
    options = ["--replay-time", f"{SECONDS - 0.5}s" if is_scored and not session.quick else "3s"]
    # It does its imports meanwhile, and touches the GPU only when its input ends.
    with subprocess.Popen(
        twin or program, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as waiting:
        try:
            profile = Profiled(session, name, program, options)
        except BaseException:
            waiting.terminate()
            raise
        output = waiting.communicate()[0]
    if waiting.returncode:
        raise RuntimeError(f"the run without gpuerg ended with status {waiting.returncode}")
    alone = json.loads(output.splitlines()[-1])
    replayed = json.loads(profile.output.splitlines()[-1])
    replay, closure = profile.result["replay"] or {}, profile.result["closure"]
    share = replay.get("replayed_share") or 0
    # Without a loop, identical output would show nothing.
    is_identical = float(replayed["hash"] == alone["hash"]) if share else None
    rows = [Row(f"{name}: output is bit-identical", "%", is_identical, at_least=1)]
    if is_scored:
        rows += [
            Row(f"{name}: work's time that was measured", "%", share, at_least=0.85),
            Row(f"{name}: time added", "s", replayed["seconds"] - alone["seconds"], SECONDS),
            Row(f"{name}: closure is off by", "%", closure and abs(closure - 1)),
        ]
    failures = {row["name"]: row["replay_failure"] for row in profile.result["kernels"]}
    session.save(
        rows,
        seconds={"alone": alone["seconds"], "replayed": replayed["seconds"]},
        profile=profile.summary(),
        failures={kernel: reason for kernel, reason in failures.items() if reason},
    )
    return rows, alone, replayed

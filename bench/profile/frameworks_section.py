"""Whether each framework's kernels are seen. They share the GPU, so their energies mean nothing."""

import contextlib
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from frameworks import LAUNCHES
from harness.results import Row
from harness.session import Session
from profiled import Profiled

# A part of the kernel's name; XLA's vary with its version.
KERNELS = {"nvcc": "spin", "jax": "", "cupy": "tanh", "triton": "add_one", "graphs": "triton_"}


def observe(session: Session, name: str) -> tuple[float | None, Any]:
    """The part of the launches that was seen, and the details."""
    program = [sys.executable, str(Path(__file__).with_name("frameworks.py")), name]
    if name == "nvcc":
        program = [session.program("kernel_mix"), "loop", str((LAUNCHES + 1) * 0.005)]
    try:
        profile = Profiled(session, name, program)
    except subprocess.CalledProcessError as error:
        return None, str(error)
    rows = profile.result["kernels"]
    calls = [r["calls"] for r in rows if r["kind"] == "kernel" and KERNELS[name] in r["name"]]
    with contextlib.closing(sqlite3.connect(profile.recording)) as database:
        (in_graphs,) = database.execute("SELECT total(in_graph) FROM launches").fetchone()
    seen = min(1, max(calls, default=0) / LAUNCHES) if in_graphs or name != "graphs" else 0
    return seen, {"calls": {r["name"]: r["calls"] for r in rows}, "in_graphs": in_graphs}


def run(session: Session) -> None:
    rows, details = [], {}
    with ThreadPoolExecutor(len(KERNELS)) as pool:
        names = {pool.submit(observe, session, name): name for name in KERNELS}
        for done in as_completed(names):
            seen, details[names[done]] = done.result()
            rows.append(Row(f"{names[done]}: launches seen", "%", seen, at_least=1))
            session.save(rows, frameworks=details)

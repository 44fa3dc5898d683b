"""Profiles several loops in one process, and cuts the recording so that each is judged alone.

Starting PyTorch takes longer than such a loop.
"""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.session import Session
from profiled import Profiled, folder_of


def cut(source: Path, target: Path, start: float, stop: float) -> None:
    """Readings stay, since they only count between the start and the stop."""
    shutil.copy(source, target)
    with contextlib.closing(sqlite3.connect(target)) as database, database:
        for table in ("launches", "spans", "ranges"):
            query = f"DELETE FROM {table} WHERE start_seconds < ? OR end_seconds > ?"
            database.execute(query, (start, stop))
        for key, value in (("start", start), ("stop", stop), ("written", stop)):
            database.execute("REPLACE INTO metadata VALUES (?, ?)", (f"{key}_seconds", value))


def profile_slices(session: Session, name: str, *words: str) -> dict[str, dict[str, Any]]:
    """The result of each slice that a script of this folder marks."""
    path = f"PYTHONPATH={session.build / 'python'}"
    program = ["env", path, sys.executable, str(Path(__file__).with_name(words[0])), *words[1:]]
    profiled = Profiled(session, name, program, ["--no-names", "--counters=off"])
    marks = [line.split()[1:] for line in profiled.output.splitlines() if line.startswith("slice ")]

    session.save([], slices=marks)

    def report(mark: list[str]) -> tuple[str, dict[str, Any]]:
        target = profiled.recording.with_name(f"{mark[0]}.db")
        cut(profiled.recording, target, float(mark[1]), float(mark[2]))
        command = [session.gpuerg, "report", "--json", str(target)]
        text = subprocess.check_output(command)
        (folder_of(session) / f"{name}-{mark[0]}.json").write_bytes(text)
        return mark[0], json.loads(text)

    with ThreadPoolExecutor() as pool:
        return dict(pool.map(report, marks))


def waste_in(result: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in result["findings"] if each["code"] != "startup"]

"""Millions of synthetic records, on the tests' fake sensor. It needs no GPU."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness.results import Row
from harness.session import Session


def timed(command: list[str], env: dict[str, str]) -> dict[str, float]:
    start = time.monotonic()
    process = subprocess.Popen(command, env=env)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {
        "seconds": time.monotonic() - start,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_bytes": 1024 * usage.ru_maxrss,
    }


def measure(session: Session, count: int) -> dict[str, float]:
    fake = {"LD_LIBRARY_PATH": str(session.build / "tests" / "fakes" / "nvml")}
    with tempfile.TemporaryDirectory() as folder:
        recording, output = Path(folder) / "run.db", Path(folder) / "result.json"
        options, flood = ["-o", str(output), "--record", str(recording)], "record_flood"
        profile = timed(
            [session.gpuerg, "profile", *options, session.program(flood), str(count)], fake
        )
        report = timed([session.gpuerg, "report", "-o", str(output), str(recording)], {})
        kept = sum(row["calls"] for row in json.loads(output.read_text())["kernels"])
        return {
            "records": count,
            "dropped": count - kept,
            "file_bytes": recording.stat().st_size,
            **{f"profile_{key}": value for key, value in profile.items()},
            **{f"report_{key}": value for key, value in report.items()},
        }


def run(session: Session) -> None:
    count = 300_000 if session.quick else 10_000_000
    small, large = measure(session, count // 10), measure(session, count)
    peak = max(large["profile_peak_bytes"], large["report_peak_bytes"])
    growth = large["profile_cpu_seconds"] / small["profile_cpu_seconds"]
    rows = [
        Row(f"{count:,} records: dropped", "%", large["dropped"] / count, 0),
        Row(f"{count:,} records: memory", "MB", peak, 200e6),
        Row(f"{count:,} records: report", "s", large["report_seconds"], 10),
        Row("CPU time for ten times the records", "x", growth, 12),
    ]
    session.save(rows, runs=[small, large])

"""The CPU time and memory of `gpuerg run`, of a monitor and of regions, seen from outside."""

import ctypes
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .child import SLEEPER, Child, sleeper_under
from .results import Row
from .session import Session

MEMORY_TARGET = 20e6


def cpu_seconds(pid: int) -> float:
    """Of all the process's threads, to the nanosecond: /proc counts in steps of 10 ms."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, f"process {pid} has no CPU clock")
    return time.clock_gettime(clock.value)


def memory_bytes(pid: int) -> dict[str, int]:
    status = Path(f"/proc/{pid}/status").read_text()
    sizes = re.findall(r"^(VmRSS|RssAnon|RssFile):\s+(\d+) kB", status, re.MULTILINE)
    return {name: int(size) * 1024 for name, size in sizes}


def watch(child: Child, settling_seconds: float, seconds: float) -> dict[str, float]:
    pid = child.process.pid
    child.read()
    time.sleep(settling_seconds)
    start, cpu_at_start, early = time.monotonic(), cpu_seconds(pid), memory_bytes(pid)
    time.sleep(seconds)
    end, cpu_at_end, late = time.monotonic(), cpu_seconds(pid), memory_bytes(pid)
    child.finish()
    return {
        "seconds": end - start,
        "startup_cpu_seconds": cpu_at_start,
        "cpu_share": (cpu_at_end - cpu_at_start) / (end - start),
        **{f"early_{name}_bytes": size for name, size in early.items()},
        **{f"late_{name}_bytes": size for name, size in late.items()},
    }


def start_seconds(start_child: Callable[[], Child]) -> float:
    start = time.monotonic()
    child = start_child()
    child.read()
    seconds = time.monotonic() - start
    child.finish()
    return seconds


def run(session: Session) -> None:
    # Whole seconds, since the counter is read once a second. The first is start-up.
    settling, seconds, starts = (0.5, 1, 1) if session.quick else (1.5, 5, 3)
    run_sleeper = partial(sleeper_under, session.gpuerg)
    resident = session.program("resident")

    bare = watch(Child([resident, "nvml"]), 0, 0.1)
    watched = {"nvml": bare}
    rows: list[Row] = []
    for name, start_child, cpu_target in (
        ("run", run_sleeper, 0.01),
        ("monitor", partial(Child, [resident, "monitor"]), 0.01),
        ("regions", partial(Child, [resident, "regions"]), 0.05),
    ):
        seen = watched[name] = watch(start_child(), settling, seconds)
        memory, floor = seen["late_VmRSS_bytes"], bare["late_VmRSS_bytes"]
        startup, floor_startup = seen["startup_cpu_seconds"], bare["startup_cpu_seconds"]
        rows += [
            Row(f"{name}: share of a core", "%", seen["cpu_share"], cpu_target),
            Row(f"{name}: start-up CPU", "s", startup, peer=floor_startup, peer_name="bare NVML"),
            Row(f"{name}: memory", "MB", memory, MEMORY_TARGET, peer=floor, peer_name="bare NVML"),
            Row(f"{name}: growth in {seconds} s", "MB", memory - seen["early_VmRSS_bytes"]),
        ]
        session.save(rows, processes=watched)

    delays = [start_seconds(run_sleeper) for _ in range(starts)]
    direct = statistics.median(start_seconds(partial(Child, SLEEPER)) for _ in range(starts))
    rows.append(Row("run: delay of the child", "s", statistics.median(delays) - direct, 0.3))
    session.save(rows, start_seconds=delays, direct_start_seconds=direct)

"""The simulated clock of tests/fakes/clock/clock.h, for a test and the processes that it starts."""

import contextlib
import ctypes
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUERG_BUILD_DIR", ROOT / "build" / "dev")).resolve()
SIMULATE = BUILD / "tests" / "fakes" / "clock" / "simulate"
LIBRARY = SIMULATE.with_name("libfake-clock.so")
Timespec = ctypes.c_long * 2


def clock_settings():
    """What a child with an environment of its own needs to stay on the test's clock, if any."""
    return {k: os.environ[k] for k in ("LD_PRELOAD", "SIMULATED_CLOCK") if k in os.environ}


class Clock:
    def __init__(self):
        self.library = ctypes.CDLL(LIBRARY)

    def read(self, clock):
        now = Timespec()
        self.library.clock_gettime(clock, now)
        return now[0] + now[1] / 1e9

    def sleep(self, seconds):
        left = Timespec(*divmod(round(seconds * 1e9), 10**9))
        while self.library.nanosleep(left, left):
            pass

    def shift(self, stepped=0, suspended=0):
        """Sets by how many seconds the wall clock has been stepped, and the machine suspended."""
        self.library.fake_clock_shift(*(ctypes.c_int64(s * 10**9) for s in (stepped, suspended)))


_running = contextlib.ExitStack()


def start_clock():
    """Here only time.sleep(), monotonic() and time() change, so timeouts still catch a hang."""
    assert SIMULATE.exists(), f"{SIMULATE} is not built"
    clock = Clock()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    path = _running.enter_context(subprocess.Popen(SIMULATE, **pipes)).stdout.readline().strip()
    clock.library.fake_clock_attach(path)
    patch = _running.enter_context(pytest.MonkeyPatch.context())
    patch.setenv("SIMULATED_CLOCK", path.decode())
    patch.setenv("LD_PRELOAD", str(LIBRARY))
    patch.setattr(time, "sleep", clock.sleep)
    patch.setattr(time, "monotonic", lambda: clock.read(time.CLOCK_MONOTONIC))
    patch.setattr(time, "time", lambda: clock.read(time.CLOCK_REALTIME))
    return clock


def stop_clock():
    """The test goes on in real time. A process that was started on the clock ends."""
    _running.close()

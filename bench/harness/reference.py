"""The reference: energy per launch from raw ticks of NVML's counter. It uses nothing of gpuerg."""

import ctypes
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise

SETTLING_SECONDS = 0.3
# The sensor has caught up by the first time, and two whole ticks end before the second.
EARLY_SECONDS = (0.06, 0.37)
IDLE_SECONDS = 0.9
POLL_PAUSE_SECONDS = 0.002

Poll = tuple[float, float]  # seconds on CLOCK_MONOTONIC, joules
Work = Callable[[], tuple[float, float]]  # returns when it started and ended


def _ticks(polls: Sequence[Poll]) -> list[Poll]:
    steps = [((a[0] + b[0]) / 2, b[1]) for a, b in pairwise(polls) if a[1] != b[1]]
    gaps = [b[0] - a[0] for a, b in pairwise(steps)]
    if len(gaps) < 2:
        raise RuntimeError("the energy counter did not advance")
    # The counter steps on a steady clock, so a line through the steps times each far better than
    # the polls around it do.
    typical_gap = statistics.median(gaps)
    numbers = list(accumulate((round(gap / typical_gap) for gap in gaps), initial=0))
    period, origin = statistics.linear_regression(numbers, [seen for seen, _ in steps])
    return [(origin + n * period, joules) for n, (_, joules) in zip(numbers, steps, strict=True)]


def joules_between(polls: Sequence[Poll], start: float, end: float) -> float:
    """For work whose power varies. The polls have to reach a tick beyond both times."""
    ticks = _ticks(polls)

    def joules_at(moment: float) -> float:
        for (before, low), (after, high) in pairwise(ticks):
            if before <= moment <= after:
                return low + (high - low) * (moment - before) / (after - before)
        raise RuntimeError("the energy counter's ticks do not reach beyond the work")

    return joules_at(end) - joules_at(start)


def tick_aligned_watts(polls: Sequence[Poll], start: float, end: float) -> float:
    """Mean power over the whole ticks between two times."""
    inside = [tick for tick in _ticks(polls) if start <= tick[0] <= end]
    if len(inside) < 2:
        raise RuntimeError(f"no whole tick of the energy counter fits in {end - start:.3f} s")
    return (inside[-1][1] - inside[0][1]) / (inside[-1][0] - inside[0][0])


@dataclass
class Reference:
    start: float
    end: float
    launches: int
    watts: float
    early_watts: float  # before the chip has warmed

    @property
    def launch_seconds(self) -> float:
        return (self.end - self.start) / self.launches

    @property
    def launch_joules(self) -> float:
        return self.watts * self.launch_seconds

    def burst_joules(self, launches: int, seconds: float, idle_watts: float) -> float:
        rest = seconds - launches * self.launch_seconds
        return launches * self.launch_joules + idle_watts * rest


class Counter:
    def __init__(self, gpu: int) -> None:
        self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self._device = ctypes.c_void_p()
        self._call("nvmlInit_v2")
        self._call("nvmlDeviceGetHandleByIndex_v2", gpu, ctypes.byref(self._device))

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._nvml, name)(*arguments):
            raise RuntimeError(f"{name} failed with error {status}")

    def gpu_name(self) -> str:
        name = ctypes.create_string_buffer(96)
        self._call("nvmlDeviceGetName", self._device, name, len(name))
        return name.value.decode()

    def process_count(self) -> int:
        return len(self.process_ids())

    def process_ids(self) -> list[int]:
        """Of the processes with a CUDA context on the GPU."""
        count, entries = ctypes.c_uint(256), (ctypes.c_uint * (256 * 16))()
        name = "nvmlDeviceGetComputeRunningProcesses_v2"
        self._call(name, self._device, ctypes.byref(count), entries)
        words = 6  # of an entry, which starts with the id
        return list(entries[: count.value * words : words])

    def joules(self) -> float:
        millijoules = ctypes.c_ulonglong()
        self._call("nvmlDeviceGetTotalEnergyConsumption", self._device, ctypes.byref(millijoules))
        return millijoules.value / 1e3

    def _poll_until(self, done: threading.Event) -> list[Poll]:
        polls = []
        while not done.wait(POLL_PAUSE_SECONDS):
            joules = self.joules()
            polls.append((time.monotonic(), joules))
        return polls

    def poll_during(self, work: Work) -> tuple[list[Poll], float, float]:
        done = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            polls = pool.submit(self._poll_until, done)
            try:
                start, end = work()
            finally:
                done.set()
        return polls.result(), start, end

    def reference(self, work: Work, launches: int) -> Reference:
        polls, start, end = self.poll_during(work)
        watts = tick_aligned_watts(polls, start + SETTLING_SECONDS, end)
        early_watts = tick_aligned_watts(polls, *(start + time for time in EARLY_SECONDS))
        return Reference(start, end, launches, watts, early_watts)

    def idle_watts(self) -> float:
        def rest() -> tuple[float, float]:
            start = time.monotonic()
            time.sleep(IDLE_SECONDS)
            return start, time.monotonic()

        return self.reference(rest, 1).watts

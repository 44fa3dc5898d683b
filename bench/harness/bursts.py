"""Isolated bursts of one kernel, each with the energy that the reference gives it."""

import math
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .child import Child
from .reference import Counter, Reference
from .session import Session

LAUNCH_SECONDS = 360e-6
SIZES_MS = (10, 50, 100, 300)
# As wide as one tick of the counter, so that a burst starts at any phase of it.
IDLE_SECONDS = (0.35, 0.45)

Trial = dict[str, Any]
Meter = Callable[[int, str], Trial]  # measures a burst, given its launches and its label


class Bursts:
    sizes_ms: Sequence[int] = SIZES_MS
    kernel = "burst"

    def __init__(self, session: Session, readings: Path | None = None) -> None:
        self._session = session
        command = [session.program("burst_worker"), str(LAUNCH_SECONDS)]
        self.worker = Child([*command, str(readings)] if readings else command)
        self._launch_seconds = float(self.worker.read()[0])
        self.counter = Counter(session.gpu)
        self._idle_watts = self.counter.idle_watts()
        self._references: list[Reference] = []
        self._idle_since = time.monotonic()

    def launch(self, launches: int) -> tuple[float, float]:
        """Runs a burst that gpuerg does not measure, and returns its start and end."""
        start, end = self.worker.ask(str(launches))
        return float(start), float(end)

    def measure(self, launches: int, label: str) -> list[str]:
        """Runs a burst in a region, and returns the worker's answer."""
        return self.worker.ask(f"{launches} {label}")

    def take_reference(self) -> None:
        launches = math.ceil(self._session.reference_seconds / self._launch_seconds)
        reference = self.counter.reference(lambda: self.launch(launches), launches)
        self._references.append(reference)
        self._launch_seconds = reference.launch_seconds
        self._idle_since = reference.end

    def trials(self, meter: Meter, per_size: int) -> Iterator[Trial]:
        for _ in range(per_size):
            for size in random.sample(self.sizes_ms, len(self.sizes_ms)):
                yield self._trial(meter, size)

    def _trial(self, meter: Meter, size_ms: int) -> Trial:
        launches = max(1, round(size_ms / 1e3 / self._launch_seconds))
        time.sleep(max(0, self._idle_since + random.uniform(*IDLE_SECONDS) - time.monotonic()))
        label = f"{self.kernel}_{size_ms}ms"
        trial = meter(launches, label)
        self._idle_since = trial["end"]
        seconds = trial["end"] - trial["start"]
        truth = self._references[-1].burst_joules(launches, seconds, self._idle_watts)
        return trial | {
            "size_ms": size_ms,
            "label": label,
            "launches": launches,
            "reference_joules": truth,
            "relative_error": trial["joules"] / truth - 1,
        }

    def early_deficit(self) -> float:
        """By what part the references drew less at their start than over their whole run."""
        return statistics.fmean(1 - run.early_watts / run.watts for run in self._references)

    def details(self) -> dict[str, Any]:
        return {
            "gpu": self.counter.gpu_name(),
            "idle_watts": self._idle_watts,
            "references": [asdict(reference) for reference in self._references],
        }


def of_size(trials: Sequence[Trial], size_ms: int) -> list[Trial]:
    return [trial for trial in trials if trial["size_ms"] == size_ms]


def median_size(values: Sequence[float]) -> float:
    """The median absolute value. An unknown one counts as the worst, not as missing."""
    sizes = [math.inf if math.isnan(value) else abs(value) for value in values]
    return statistics.median(sizes) if sizes else math.nan


def median_error(trials: Sequence[Trial]) -> float:
    return median_size([trial["relative_error"] for trial in trials])


def error_row_name(size_ms: int) -> str:
    return f"{size_ms} ms burst: median error"

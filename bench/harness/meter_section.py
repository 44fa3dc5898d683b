"""Regions on five boards' own readings, against an external meter. It needs no GPU."""

import bisect
import csv
import math
import os
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from .results import Row
from .session import Session

LENGTHS = (0.1, 0.2, 0.5, 1.0, 2.0)
# Between the starts of two trials. It shares no factor with any tick, so every phase comes up.
STRIDE = 0.061
# The readings reach this far beyond the regions.
MARGIN = 0.35


@dataclass
class Board:
    name: str
    fake: str  # the keys with which the fake driver describes it to gpuerg
    column: str
    gain: float  # the sensor's own calibration: reading = gain * meter + offset
    offset: float
    runs: Sequence[str]
    sees_all: bool = True


SQUARES = ("step", "square", "square-late")
BOARDS = (
    Board("a100", "capability=8.0,limit=250", "instant_watts", 0.959, -2.3, SQUARES, False),
    Board("rtx3090", "capability=8.6,limit=420", "instant_watts", 0.950, 0, SQUARES),
    Board("rtx-a5000", "capability=8.6,limit=230", "instant_watts", 0.944, -2.4, ["step"]),
    # Its driver has no instant power, and gives a mean of 0.1 s where the manual says 1 s.
    Board("rtx4090", "capability=8.9,limit=450,no_instant", "usage_watts", 1.047, -21.6, ["step"]),
    Board("k40m", "capability=3.5,limit=235,no_instant", "usage_watts", 1.026, 0.5, ["step"]),
)

Region = tuple[float, float]


@dataclass
class Trial:
    seconds: float
    error: float  # as parts of the meter's energy
    half_width: float
    is_at_step: bool  # most of a run is steady, which would hide what happens there

    @property
    def holds(self) -> bool:
        return self.error <= self.half_width


def columns(path: Path, *names: str) -> list[tuple[float, ...]]:
    with path.open() as file:
        return [tuple(float(row[name]) for name in names) for row in csv.DictReader(file)]


class Run:
    def __init__(self, session: Session, board: Board, folder: Path) -> None:
        self._session, self._board = session, board
        self._polls = columns(folder / "sensor.csv", "t", board.column)
        self._times, meter = zip(*columns(folder / "meter.csv", "t", "watts"), strict=True)
        self._watts = [board.gain * watts + board.offset for watts in meter]
        steps = (w * (b - a) for w, a, b in zip(self._watts, self._times, self._times[1:]))  # noqa: B905
        self._joules = list(accumulate(steps, initial=0.0))
        self.kernels = [(row[0], row[1]) for row in columns(folder / "work.csv", "start", "end")]
        self.start = max(self._times[0], self._polls[0][0]) + MARGIN
        self.end = min(self._times[-1], self._polls[-1][0]) - MARGIN

    def _metered_by(self, time: float) -> float:
        i = bisect.bisect_right(self._times, time) - 1
        return float(self._joules[i] + self._watts[i] * (time - self._times[i]))

    def _trial(self, regions: Sequence[Region], answer: str) -> Trial:
        truth = sum(self._metered_by(end) - self._metered_by(start) for start, end in regions)
        joules, half_width = map(float, answer.split())
        error = math.inf if math.isnan(joules) else abs(joules / truth - 1)
        edges = (edge for kernel in self.kernels for edge in kernel)
        is_at_step = any(abs(edge - end) < 0.1 for edge in edges for end in regions[0])
        return Trial(round(regions[0][1] - regions[0][0], 6), error, half_width / truth, is_at_step)

    def _replay(self, lines: list[str]) -> list[str]:
        fake = {
            "LD_LIBRARY_PATH": str(self._session.build / "tests/fakes/nvml"),
            "FAKE_GPUS": f"no_counter,no_samples,{self._board.fake}",
        }
        readings = [f"reading 2 {time} {time} {watts}" for time, watts in self._polls]
        return subprocess.check_output(
            [self._session.program("replay_readings")],
            input="\n".join([*readings, *lines, ""]),
            env=os.environ | fake,
            text=True,
        ).splitlines()

    def trials(self, groups: Sequence[Sequence[Region]]) -> list[Trial]:
        """Each group is estimated apart from the others, with a label for each region."""
        lines = []
        for group in groups:
            lines += [f"span r{i} {start} {end}" for i, (start, end) in enumerate(group)]
            lines.append("estimate")
        regions = [region for group in groups for region in group]
        return [self._trial([r], a) for r, a in zip(regions, self._replay(lines), strict=True)]

    def kernel_total(self) -> Trial:
        spans = [f"span kernel {start} {end}" for start, end in self.kernels]
        return self._trial(self.kernels, self._replay([*spans, "total kernel"])[0])

    def groups(self, stride: float) -> Iterator[list[Region]]:
        """Regions alone, and then in rows with no gap or a short one between them."""
        for length in LENGTHS:
            for i in range(int((self.end - self.start - length) / stride)):
                yield [(self.start + i * stride, self.start + i * stride + length)]
            for i, gap in enumerate((0, 0, 0, 0.05, 0.05, 0.05)):
                first, pace = self.start + i * STRIDE, length + gap
                starts = (first + n * pace for n in range(int((self.end - first) / pace)))
                yield [(start, start + length) for start in starts]


def rows(board: Board, trials: Sequence[Trial], totals: Sequence[Trial]) -> Iterator[Row]:
    name = board.name
    held = statistics.fmean(trial.holds for trial in trials)
    yield Row(f"{name}: intervals that hold the meter, of {len(trials)}", "%", held, at_least=0.9)
    worst = min(
        statistics.fmean(t.holds for t in trials if t.seconds == length) for length in LENGTHS
    )
    yield Row(f"{name}: at the worst length", "%", worst)
    long = [trial for trial in trials if trial.seconds >= 0.5]
    error = statistics.median(trial.error for trial in long)
    width = statistics.median(trial.half_width for trial in long)
    yield Row(f"{name}: median error from 0.5 s", "%", error, 0.02 if board.sees_all else None)
    yield Row(f"{name}: median half-width", "%", width, 4 * 0.02 if board.sees_all else None)
    yield Row(f"{name}: half-width / error", "x", width / error)
    steps = [trial.holds for trial in trials if trial.is_at_step]
    yield Row(f"{name}: with a step of the load at an edge", "%", statistics.fmean(steps))
    held = statistics.fmean(total.holds for total in totals)
    yield Row(f"{name}: totals of marked kernels that hold, of {len(totals)}", "%", held)


def run(session: Session) -> None:
    folder = os.environ.get("METER_TRACES")
    if not folder:
        raise SystemExit("meter: set METER_TRACES to the folder of traces; see bench/README.md")
    table: list[Row] = []
    for board in BOARDS:
        runs = [Run(session, board, Path(folder) / f"{board.name}-{name}") for name in board.runs]
        stride = STRIDE * (5 if session.quick else 1)
        trials = [trial for run in runs for trial in run.trials(list(run.groups(stride)))]
        table += rows(board, trials, [run.kernel_total() for run in runs])
        session.save(table)

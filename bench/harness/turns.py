"""Forked processes that take short turns at the same steps.

Steps drift by several percent within seconds, more than the slowdowns to be measured. Turns of a
quarter of a second put the drift on all players alike. A player is stopped between its turns, so
that its background threads disturb nobody else, and their work falls into its own time.
"""

import math
import multiprocessing
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection

Steps = Mapping[str, Callable[[], object]]

STEPS_PER_TURN = 5


def _play(prepare: Callable[[], Steps], connection: Connection) -> None:
    steps = prepare()
    connection.send(None)
    while name := connection.recv():
        start = time.monotonic()
        for _ in range(STEPS_PER_TURN):
            steps[name]()
        connection.send((time.monotonic() - start) / STEPS_PER_TURN)


class Player:
    """`prepare` runs in the new process, and returns its steps by name."""

    def __init__(self, prepare: Callable[[], Steps]) -> None:
        context = multiprocessing.get_context("fork")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_play, args=(prepare, theirs))
        self._process.start()
        theirs.close()

    def _signal(self, number: int) -> None:
        assert self._process.pid
        os.kill(self._process.pid, number)

    def await_ready(self) -> None:
        self._connection.recv()

    def turn(self, step: str) -> float:
        """The mean seconds of a step, which a rare stall counts in."""
        self._signal(signal.SIGCONT)
        self._connection.send(step)
        seconds: float = self._connection.recv()
        self._signal(signal.SIGSTOP)
        return seconds

    def finish(self) -> None:
        if self._process.is_alive():
            self._signal(signal.SIGCONT)
            self._connection.send(None)
        self._process.join()


@contextmanager
def players(preparations: Sequence[Callable[[], Steps]]) -> Iterator[list[Player]]:
    """They prepare at the same time. The caller must not have started CUDA."""
    with ExitStack() as stack:
        started = []
        for prepare in preparations:
            started.append(Player(prepare))
            stack.callback(started[-1].finish)
        for player in started:
            player.await_ready()
        yield started


def rounds(turns: Sequence[tuple[Player, str]], count: int) -> list[list[float]]:
    """Each round's seconds, in the order of `turns`. Who starts a round changes each time."""
    played = []
    for first in range(count):
        seconds = [math.nan] * len(turns)
        for offset in range(len(turns)):
            index = (first + offset) % len(turns)
            player, step = turns[index]
            seconds[index] = player.turn(step)
        played.append(seconds)
    return played


def mean_with_error(values: Sequence[float]) -> tuple[float, float]:
    """With the half-width of its 95% interval."""
    from scipy import stats  # here, so that the sections without an interval need no SciPy

    student_t = float(stats.t.ppf(0.975, len(values) - 1))
    return statistics.fmean(values), student_t * statistics.stdev(values) / math.sqrt(len(values))


def slowdown(
    groups: Sequence[Mapping[str, Sequence[float]]], kind: str, baseline: str
) -> tuple[float, float]:
    """With its error. Each group has the seconds of its players' turns, by their kind."""
    return mean_with_error([sum(group[kind]) / sum(group[baseline]) - 1 for group in groups])

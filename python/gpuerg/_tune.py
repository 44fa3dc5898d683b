"""The parameters with which a function uses least, by the kernel tuner's search."""

import array
import functools
import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _frameworks, _native, _outputs
from ._bench import first_call, loop_of
from ._devices import Selector
from ._energy import Caveat, fields_of
from ._errors import Error
from ._tuning import Candidate, Tuning, settings_of

Parameters = dict[str, Any]
Figures = tuple[float, ...]  # seconds, their error, joules, their error

# By the values of erg_tune_objective and erg_tune_stage.
_OBJECTIVES, _TIME, _ENERGY_WITHIN = ("energy", "time", "edp"), 1, 3
_TIMED, _FINAL = 0, 4
_MOST_CANDIDATES, _MOST_VALUES = 100_000, 4096
_TIMING_SECONDS = 0.005


class _WrongOutputError(Exception):
    pass


def _outcome_of(error: Exception) -> str:
    if isinstance(error, _WrongOutputError):
        return "wrong_output"
    text = f"{type(error).__name__} {error}".lower()
    signs = ("memoryerror", "out of memory", "resource_exhausted")
    return "out_of_memory" if any(sign in text for sign in signs) else "crashed"


def _timed(call: Callable[[], object], count: int) -> float:
    start = time.monotonic()
    for _ in range(count):
        call()
    _frameworks.synchronize()
    return max(time.monotonic() - start, 1e-9) / count


@dataclass
class _Runner:
    """Runs what the search asks for. Figures are scaled to the reference's amount of work."""

    function: Callable[..., object]
    candidates: list[Parameters]
    amounts: list[float]
    setup: Callable[..., object] | None
    check: bool | Callable[[Any, Any], object]
    tolerances: tuple[float | None, float]
    device: Selector | None
    sync: bool
    reference: int = 0
    expected: dict[float, Any] = field(default_factory=dict)  # by the amount of work
    call_seconds: dict[int, float] = field(default_factory=dict)
    failures: dict[int, tuple[str, str]] = field(default_factory=dict)
    methods: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, tuple[Caveat, ...]] = field(default_factory=dict)
    unchecked: str | None = None  # why

    def _check(self, index: int, call: Callable[[], object]) -> None:
        output = first_call(call)
        if not self.check or self.unchecked:
            return
        amount = 0 if callable(self.check) else self.amounts[index]
        is_first = amount not in self.expected
        expected = _outputs.snapshot(output) if is_first else self.expected[amount]
        if callable(self.check):
            cause = None if self.check(output, expected) else "the check refused it"
        else:
            cause = _outputs.mismatch(output, expected, *self.tolerances)
        if cause:
            raise _WrongOutputError(cause)
        if not self.expected and self.check is True:
            del output
            if expected is None:
                self.unchecked = "the function returns nothing"
            elif _outputs.mismatch(call(), expected, *self.tolerances):
                self.unchecked = "the function's output differs from call to call"
        self.expected[amount] = expected

    def _measure(self, index: int, stage: int, watts: float) -> Figures:
        call = functools.partial(self.function, **self.candidates[index])
        if self.setup:
            self.setup(**self.candidates[index])
        if index not in self.call_seconds:
            self._check(index, call)
            _frameworks.synchronize()
            seconds = _timed(call, 1)
            if seconds < _TIMING_SECONDS:
                seconds = _timed(call, min(int(_TIMING_SECONDS / seconds) + 1, 100))
            self.call_seconds[index] = seconds
        elif self.setup:
            _timed(call, 1)  # it may have to warm up again
        seconds = self.call_seconds[index]
        if stage == _TIMED:
            # A loop lets the host run ahead, and any other program can take a share of its time.
            return seconds, seconds / 2, math.nan, math.nan
        loop = loop_of(call, self.device, self.sync)
        figures, energy = _native.tune_read(
            loop.device.handle, loop.queue, loop.submit, loop.finish, stage, seconds, watts
        )
        self.methods[index] = energy["method"] if energy else "samples"
        if energy and stage == _FINAL:
            self.warnings[index] = fields_of(energy)["warnings"]
        return figures

    def measure(self, index: int, stage: int, watts: float = math.nan) -> Figures | None:
        try:
            figures = self._measure(index, stage, watts)
        except Error:
            raise
        except Exception as error:
            outcome = _outcome_of(error)
            cause = str(error) if outcome == "wrong_output" else f"{type(error).__name__}: {error}"
            self.failures[index] = outcome, cause[:1000]
        else:
            return tuple(x * self.amounts[self.reference] / self.amounts[index] for x in figures)
        try:
            _frameworks.synchronize()
            _frameworks.release_memory()
        except Exception as error:
            raise Error(f"the GPU cannot go on after {self.candidate(index, None)}") from error
        return None

    def find_reference(self) -> None:
        while not self.measure(self.reference, _TIMED):
            self.reference += 1
            if self.reference == len(self.candidates):
                raise Error(f"no candidate works; the first is {self.candidate(0, None)}")

    def stands_alone(self, index: int) -> bool:
        """Whether no other candidate's output agreed with its own."""
        return [self.amounts[each] for each in self.call_seconds].count(self.amounts[index]) == 1

    def candidate(self, index: int, values: dict[str, Any] | None) -> Candidate:
        if values is None:
            outcome, message = self.failures.get(index, ("not_run", None))
            return Candidate(parameters=self.candidates[index], outcome=outcome, message=message)
        for key in ("joules", "joules_error", "seconds", "seconds_error"):
            values[key] = values[key] and values[key] / self.amounts[self.reference]
        method = None if values["joules"] is None else self.methods[index]
        return Candidate(
            parameters=self.candidates[index], outcome="valid", method=method, **values
        )


def _candidates(
    parameters: Mapping[str, Iterable[Any]], constraint: Callable[..., object] | None
) -> tuple[list[Parameters], bytes]:
    """With the place of each of their values, by which a search under a limit is guided."""
    if not isinstance(parameters, Mapping) or not parameters:
        raise ValueError('give the values of each parameter, as in {"batch": [8, 16, 32]}')
    lists = {}
    for name, values in parameters.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes)
        lists[name] = list(itertools.islice(values, _MOST_VALUES + 1)) if is_list else []
        if not 0 < len(lists[name]) <= _MOST_VALUES:
            raise ValueError(f"{name} needs a list of 1 to {_MOST_VALUES} values")
    if math.prod(map(len, lists.values())) > _MOST_CANDIDATES:
        raise ValueError(f"the values make more than {_MOST_CANDIDATES} candidates: give fewer")
    candidates, levels = [], array.array("H")
    for combination in itertools.product(*map(enumerate, lists.values())):
        places, values = zip(*combination, strict=True)
        candidate = dict(zip(lists, values, strict=True))
        if constraint is None or constraint(**candidate):
            candidates.append(candidate)
            levels.extend(places)
    if not candidates:
        raise ValueError("no candidate meets the constraint")
    return candidates, levels.tobytes()


def _amounts(work: Any, candidates: list[Parameters]) -> tuple[list[float], str]:
    count, unit = work if isinstance(work, tuple) else (work, "unit")
    amounts = []
    for candidate in candidates:
        if isinstance(count, str) and count not in candidate:
            raise ValueError(f"work names {count!r}, which is no parameter")
        amount = candidate[count] if isinstance(count, str) else count
        amounts.append(float(amount(**candidate) if callable(amount) else amount))
        if not 0 < amounts[-1] < math.inf:
            raise ValueError(f"the work of {settings_of(candidate)} is {amounts[-1]}, not over 0")
    return amounts, unit


def tune(
    function: Callable[..., object],
    parameters: Mapping[str, Iterable[Any]],
    *,
    work: Any = None,
    check: bool | Callable[[Any, Any], object] = True,
    rtol: float | None = None,
    atol: float = 0,
    max_slowdown: float | None = None,
    objective: str = "energy",
    constraint: Callable[..., object] | None = None,
    setup: Callable[..., object] | None = None,
    device: Selector | None = None,
    sync: bool = False,
    precision: float = 0.01,
    finalists: int = 3,
    max_seconds: float | None = None,
    max_trials: int | None = None,
) -> Tuning:
    """Finds the values of `parameters` with which `function(**values)` uses the least energy.

    The first candidate that works is the reference. The others must give its output, within `rtol`
    of its largest element plus `atol`, or else pass `check(output, expected)`.
    `work` is that of one call, as `(count, unit)`; the count may be a parameter's name, or a
    function of the values. `max_slowdown=0.1` keeps within 10% of the fastest.
    `setup(**values)` runs, unmeasured, whenever the search turns to a candidate.
    """
    start = time.monotonic()
    if objective not in _OBJECTIVES:
        raise ValueError(f"the objective is one of {', '.join(_OBJECTIVES)}, not {objective!r}")
    if max_slowdown is not None and objective != "energy":
        raise ValueError("max_slowdown goes with the objective energy")
    limits = (max_slowdown, rtol, atol, precision, max_seconds, max_trials)
    if not all(limit is None or limit >= 0 for limit in limits) or not 0 < finalists <= 64:
        raise ValueError("a limit or a tolerance is negative, or finalists is not 1 to 64")
    if _frameworks.is_capturing(_frameworks.running()):
        raise Error("a search cannot run while a graph is being captured")
    candidates, levels = _candidates(parameters, constraint)
    amounts, unit = _amounts((1, "call") if work is None else work, candidates)
    runner = _Runner(function, candidates, amounts, setup, check, (rtol, atol), device, sync)
    runner.find_reference()

    warnings = []
    goal = _OBJECTIVES.index(objective) if max_slowdown is None else _ENERGY_WITHIN
    if goal != _TIME and not loop_of(function, device, sync).device.sensor:
        goal, objective = _TIME, "time"
        warnings.append(Caveat("time_only", "there is no sensor, so the search went by time alone"))
    seconds_left = max(max_seconds - (time.monotonic() - start), 1e-3) if max_seconds else 0
    options = (goal, max_slowdown or 0, precision, finalists, seconds_left, max_trials or 0)
    winner, entries = _native.tune_race(
        len(candidates), levels, runner.reference, runner.measure, options
    )
    found = tuple(itertools.starmap(runner.candidate, enumerate(entries)))
    if winner is None:
        raise Error(f"no candidate could be measured; the reference is {found[runner.reference]}")
    if runner.unchecked:
        warnings.append(Caveat("no_output", f"{runner.unchecked}, so no output was checked"))
    elif check is True and winner != runner.reference and runner.stands_alone(winner):
        message = "no other candidate with the winner's amount of work confirmed its output"
        warnings.append(Caveat("no_output", message))
    if untried := sum(each.outcome == "not_run" for each in found):
        message = f"{untried} candidates were not tried within the limit, so a better one may exist"
        warnings.append(Caveat("partial_search", message))
    return Tuning(
        winner=found[winner],
        reference=found[runner.reference],
        candidates=found,
        objective=objective,
        unit=unit,
        wall_seconds=time.monotonic() - start,
        warnings=(*warnings, *runner.warnings.get(winner, ())),
    )

"""Energy per call of a function, from a loop that keeps the GPU busy with it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import _devices, _frameworks, _native
from ._devices import Selector
from ._energy import Energy, Work, checked_work, fields_of, work_fields
from ._errors import Error
from ._measure import name_of


@dataclass(frozen=True, kw_only=True)
class Benchmark(Energy):
    """The energy and time of one call."""

    label: str
    launches: int  # the calls measured, without the warm-up's
    seconds_error: float | None
    min_seconds: float | None  # per call, in the fastest batch
    max_seconds: float | None
    warmup_seconds: float
    measuring_seconds: float


class Loop(NamedTuple):
    """What the library needs to keep a GPU busy with a function."""

    device: _devices.Device
    queue: "_native.Handle | None"
    submit: Callable[[], object]
    finish: Callable[[], object]


def first_call(function: Callable[[], object]) -> object:
    """It may start the function's framework."""
    result = function()
    if inspect.iscoroutine(result):
        result.close()
        raise TypeError("the call only makes a coroutine; pass a function that runs it")
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError("the call only makes a generator; pass a function that loops over it")
    _frameworks.synchronize()
    return result


def loop_of(function: Callable[[], object], device: Selector | None, sync: bool) -> Loop:
    """For a function that has run, and so has started its framework."""
    group, queues, _ = _frameworks.place(_frameworks.running(), device, not sync)
    if len(group.devices) > 1:
        choices = ", ".join(each.unique_id for each in group.devices)
        raise ValueError(f"a benchmark measures one GPU; pass `device`, one of {choices}")
    (chosen,) = group.devices or (_devices.device(),)
    result: object = None

    def call() -> None:
        nonlocal result
        result = function()

    if queues:
        return Loop(chosen, queues[0], function, _frameworks.synchronize)
    return Loop(chosen, None, call, lambda: _frameworks.finish(result))


def bench(
    function: Callable[[], object],
    *,
    label: str | None = None,
    work: Work | None = None,
    device: Selector | None = None,
    sync: bool = False,
    precision: float = 0.01,
    min_seconds: float | None = None,
    max_seconds: float | None = None,
    warmup_seconds: float | None = None,
) -> Benchmark:
    """Calls `function` again and again, until `joules_error / joules` is within `precision`.

    It measures for at most 10 s by default, after a warm-up that lasts until the power is steady.
    Pass `sync=True` for a function that leaves work on other streams than the current one.
    `work` is that of one call, such as `(4096, "token")`.
    """
    label = label or name_of(function)
    work = work and checked_work(*work)
    if _frameworks.is_capturing(_frameworks.running()):
        raise Error("a benchmark cannot run while a graph is being captured")
    first_call(function)
    loop = loop_of(function, device, sync)
    values, stats = _native.benchmark(
        loop.device.handle,
        loop.queue,
        label,
        loop.submit,
        loop.finish,
        (precision, min_seconds or 0, max_seconds or 0, warmup_seconds or 0),
    )
    return Benchmark(unit="call", label=label, **fields_of(values), **work_fields(work), **stats)


def do_bench(
    function: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object
) -> float | list[float]:
    """For `triton.autotune(..., do_bench=gpuerg.do_bench)`: millijoules in place of milliseconds.

    A loop has no single calls to take quantiles of, so each of them is the mean.
    """
    result = bench(function, max_seconds=0.4)
    if result.joules is None:
        raise Error(f"the sensor gave nothing to choose a configuration by: {result}")
    millijoules = 1000 * result.joules
    return [millijoules] * len(quantiles) if quantiles and len(quantiles) > 1 else millijoules

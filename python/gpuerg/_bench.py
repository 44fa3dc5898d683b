"""Energy per call of a function, from a loop that keeps the GPU busy with it."""

from collections.abc import Callable
from dataclasses import dataclass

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
    function()  # which may start its framework
    _frameworks.synchronize()
    group, queues, _ = _frameworks.place(_frameworks.running(), device, not sync)
    if len(group.devices) > 1:
        choices = ", ".join(each.unique_id for each in group.devices)
        raise ValueError(f"a benchmark measures one GPU; pass `device`, one of {choices}")
    (chosen,) = group.devices or (_devices.device(),)

    result: object = None

    def call() -> None:
        nonlocal result
        result = function()

    values, stats = _native.benchmark(
        chosen.handle,
        queues[0] if queues else None,
        label,
        function if queues else call,
        lambda: _frameworks.finish(result),
        (precision, min_seconds or 0, max_seconds or 0, warmup_seconds or 0),
    )
    return Benchmark(unit="call", label=label, **fields_of(values), **work_fields(work), **stats)

"""Regions of code, whose energy is worked out when it is first asked for."""

import contextlib
import functools
import inspect
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast, overload

from . import _devices, _frameworks, _native
from ._devices import Device, Group, Selection
from ._energy import Caveat, Energy, HasEnergy, Work, checked_work, fields_of, work_fields
from ._errors import Error, ForkedError, NotFoundError

F = TypeVar("F", bound=Callable[..., Any])

_NO_GPU = Caveat("no_sensor", "no GPU with a sensor is visible; `gpuerg devices` says why")
_UNREADABLE_GPU = Caveat(
    "no_sensor", "a GPU whose sensor cannot be read is left out; `gpuerg devices` says why"
)
_CAPTURED = Caveat(
    "graph_capture", "the work was captured into a graph and did not run; measure its replay"
)
_MISSED_DEVICE = Caveat(
    "missed_device", "a GPU that was first used inside the region is left out; pass `device`"
)
_NO_GROUP = Group((), ())


@dataclass(slots=True)
class _Label:
    """What only this side knows of a label: the library sees one device at a time."""

    count: int = 0
    group: Group = _NO_GROUP
    has_moved: bool = False  # its regions have not all been on the same devices
    lacks_gpus: bool = False  # a region was meant to cover every GPU, and could not
    open_count: int = 0
    opened_at: float = 0.0
    host_seconds: float = 0.0  # for which any region was open
    work: Work = (0.0, "")
    counted: int = 0  # the regions whose work is in that


_labels: dict[str, _Label] = {}
os.register_at_fork(after_in_child=_labels.clear)


class Measurement(HasEnergy):
    """One region; see measure(). Reading a result waits for the work, and then for the sensor."""

    _label: _Label

    def __init__(
        self, label: str | None, device: Selection, sync: bool | None, work: Work | None = None
    ) -> None:
        self.label = label
        self._selection = device
        self._sync = sync
        self._planned_work = work and checked_work(*work)
        # Python 3.11 and 3.12 read an attribute far slower if its class holds a default.
        self._group = _NO_GROUP
        self._region: _native.Handle | None = None
        self._energy: Energy | None = None
        self._caveats: tuple[Caveat, ...] = ()
        self._has_begun = self._has_ended = self._has_been_read = False
        self._in_use: tuple[int, ...] = ()
        self._start = 0.0
        self._work: Work | None = None
        self._queues: tuple[_native.Handle, ...] = ()

    def __enter__(self) -> "Measurement":
        if self._has_begun:
            raise Error("a measurement serves once; call gpuerg.measure() for each region")
        self._has_begun = True
        frameworks = None if self._sync is False or self._queues else _frameworks.running()
        if self._queues:
            places = self._queues
        elif frameworks:
            places = self._follow(frameworks)
        else:
            selection = self._selection
            self._group = _devices.all_gpus() if selection is None else _devices.select(selection)
            places = self._group.handles
        name, group = self.label or "region", self._group
        label = self._label = _labels.get(name) or _labels.setdefault(name, _Label())
        if group.lacks_gpus:
            self._caveats = (_UNREADABLE_GPU,)
            label.lacks_gpus = True
        self._start = time.monotonic()
        if places:
            self._region = _native.region_begin(places, name)
            # No call comes between these lines, so no other thread does.
            if label.group is not group:
                label.has_moved |= label.count > 0
                label.group = group
            label.count += 1
            if not label.open_count:
                label.opened_at = self._start
            label.open_count += 1
        if self._planned_work:
            self.set_work(*self._planned_work)
        return self

    def _another(self) -> "Measurement":
        """On the same streams. To ask the frameworks for those costs more than all the rest."""
        other = Measurement(self.label, self._selection, self._sync)
        other._group, other._queues = self._group, self._queues
        return other

    @property
    def _has_missed_device(self) -> bool:
        return _MISSED_DEVICE in self._caveats

    def _whole_joules(self) -> float | None:
        """Without the cost of a result. None unless the sensors saw all of the region."""
        if self._has_missed_device:
            return None
        values = _native.region_energy(self._region) if self._region else {"coverage": 0}
        return values["joules"] if values["coverage"] >= 1 else None

    def set_work(self, count: float, unit: str) -> None:
        """Says how much work the region does: once, inside it or before its result is read."""
        work = checked_work(count, unit)
        if self._work or not self._has_begun or (self._has_been_read):
            raise Error("a region's work is set once: inside it, or before its result is read")
        self._work = work
        if self._has_ended:
            self._credit_work()

    def _credit_work(self) -> None:
        """Only at its end, since a label's energy is that of the regions that have ended."""
        if self._work and self._region is not None:
            _native.region_set_work(self._region, *self._work)
            label, (count, unit) = self._label, self._work
            if label.work[1] in ("", unit):
                label.work = label.work[0] + count, unit
                label.counted += 1

    def _follow(self, frameworks: list[_frameworks.Framework]) -> tuple["_native.Handle", ...]:
        if _frameworks.is_capturing(frameworks):
            self._energy = Energy(warnings=(_CAPTURED,))
            return ()
        self._group, queues, in_use = _frameworks.place(frameworks, self._selection, not self._sync)
        if self._selection is None:
            self._in_use = in_use
        self._queues = queues
        if not queues:
            _frameworks.synchronize()
        return queues or self._group.handles

    def __exit__(self, *exception: object) -> None:
        try:
            # A framework may have started inside the region.
            if self._sync is not False and not self._queues:
                _frameworks.synchronize()
        finally:
            if self._region is not None:
                now, label = time.monotonic(), self._label
                label.open_count -= 1
                if not label.open_count:
                    label.host_seconds += now - label.opened_at
                _native.region_end(self._region)
                if self._work:
                    with contextlib.suppress(ForkedError):
                        self._credit_work()
            elif self._energy is None:
                self._energy = Energy(seconds=time.monotonic() - self._start, warnings=(_NO_GPU,))
            self._has_ended = True
        if self._in_use and self._in_use != _frameworks.devices_in_use():
            self._caveats += (_MISSED_DEVICE,)

    @property
    def devices(self) -> tuple[Device, ...]:
        """Those whose energy it adds up."""
        return self._group.devices

    @property
    def ready(self) -> bool:
        """Whether a result can be read without waiting."""
        region = self._region
        return self._has_ended and (region is None or _native.region_is_ready(region))

    @property
    def energy(self) -> Energy:
        if not self._has_ended:
            raise Error("the region has not ended; read its result after the `with` block")
        region = self._region
        if region is not None:
            self._energy = Energy(**fields_of(_native.region_energy(region), *self._caveats))
            self._region = None
        if self._work and not self._has_been_read:
            self._energy = replace(cast(Energy, self._energy), **work_fields(self._work))
        self._has_been_read = True
        return cast(Energy, self._energy)

    def __repr__(self) -> str:
        return f"<Measurement {self.label or 'region'}: {self if self.ready else 'pending'}>"

    def __call__(self, function: F) -> F:
        """Measures each call of the function as a region of its own."""
        label = self.label or name_of(function)
        region = functools.partial(
            Measurement, label, self._selection, self._sync, self._planned_work
        )
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{label} is a generator; measure the loop over it")

        def measured(*arguments: Any, **keywords: Any) -> Any:
            with region():
                return function(*arguments, **keywords)

        async def awaited(*arguments: Any, **keywords: Any) -> Any:
            with region():
                return await function(*arguments, **keywords)

        wrapper = awaited if inspect.iscoroutinefunction(function) else measured
        return cast(F, functools.wraps(function)(wrapper))


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)


@overload
def measure(
    label: str | None = None,
    *,
    device: Selection = None,
    sync: bool | None = None,
    work: Work | None = None,
) -> Measurement: ...
@overload
def measure(label: F) -> F: ...
def measure(
    label: Any = None,
    *,
    device: Selection = None,
    sync: bool | None = None,
    work: Work | None = None,
) -> Any:
    """Measures the GPU work queued in a `with` block, or in each call of a decorated function.

    Regions with one `label` are taken to do like work, and add up in total(). `device` is one or
    several; by default the GPUs that a framework is using, or else all of them. By default the
    region is ordered on the framework's current stream where it has one. With `sync=True` it waits
    for all queued work at both ends instead, and with `sync=False` it only reads the host's clock.
    `work`, such as `(4096, "token")`, gives joules per unit.
    """
    if callable(label):
        return Measurement(None, device, sync, work)(label)
    return Measurement(label, device, sync, work)


# torch.compile would trace into these, past their caches, and warn of it. This is the mark that
# torch.compiler.disable leaves, which cannot be called without importing PyTorch.
for _function in (measure, Measurement.__enter__, Measurement.__exit__):
    _function.__dict__["_torchdynamo_disable"] = True


@dataclass(frozen=True, kw_only=True)
class Total(Energy):
    """The energy of all of a label's regions."""

    count: int


def total(label: str | Callable[..., Any]) -> Total:
    """The sum of a label's regions, or of a decorated function's if it was given no label."""
    name = label if isinstance(label, str) else name_of(label)
    used = list(_devices.used)
    if not used:
        return Total(count=0, warnings=(_NO_GPU,))
    try:
        values, summed_seconds = _native.label_energy(_devices.select(used).handles, name)
    except NotFoundError:
        raise NotFoundError(f"no region has had the label {name!r}") from None
    known = _labels.get(name) or _Label()
    fields = fields_of(values, *((_UNREADABLE_GPU,) if known.lacks_gpus else ()))
    if known.has_moved and fields["seconds"]:
        # The devices' times add up only as far as they did not overlap.
        seconds = min(max(known.host_seconds, fields["seconds"]), summed_seconds)
        if fields["joules"] is not None:
            fields["mean_watts"] = fields["joules"] / seconds
        fields["seconds"] = seconds
    work = known.work if known.counted == known.count - known.open_count > 0 else None
    return Total(count=known.count, **fields, **work_fields(work))

"""Devices, and the choice of those that a measurement covers."""

import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from . import _native
from ._errors import NoSensorError, NotFoundError

T = TypeVar("T")


def per_process(function: Callable[..., T]) -> Callable[..., T]:
    """Keeps a function's results until fork(), after which their handles are of no use."""
    cached = functools.lru_cache(maxsize=256)(function)
    os.register_at_fork(after_in_child=cached.cache_clear)
    return cached


@dataclass(frozen=True)
class DeviceInfo:
    """What a device can do."""

    framework: str | None  # the preferred one
    frameworks: tuple[str, ...]
    memory_total_bytes: int | None
    memory_free_bytes: int | None
    compute_units: int | None
    max_work_group_size: int | None
    compute_capability: str | None
    fp64: bool | None


@dataclass(frozen=True)
class Device:
    """One physical device. Equal to another with the same `unique_id`."""

    unique_id: str
    name: str | None = field(compare=False)
    vendor: str = field(compare=False)
    kind: str = field(compare=False)
    uuid: str | None = field(compare=False)
    pci: str | None = field(compare=False)
    sensor: str | None = field(compare=False)
    driver_version: str | None = field(compare=False)
    board_id: str | None = field(compare=False)
    architecture: str | None = field(compare=False)
    handle: "_native.Handle" = field(compare=False, repr=False)

    @property
    def watts(self) -> float | None:
        """The sensor's latest figure."""
        try:
            return _native.device_power(self.handle)
        except NoSensorError:
            return None

    def info(self) -> DeviceInfo:
        """Starts the compute drivers, but creates no context."""
        return DeviceInfo(**_native.device_info(self.handle))


Selector = Device | str | int
Selection = Selector | Iterable[Selector] | None


def _wrap(handle: "_native.Handle") -> Device:
    return Device(handle=handle, **_native.device_identity(handle))


def devices(*, measurable: bool = True) -> list[Device]:
    """The visible GPUs with a sensor; or else every device, which starts the compute drivers."""
    return [_wrap(handle) for handle in _native.device_list(measurable)]


@per_process
def _by_cuda_index() -> dict[int, Device]:
    indexed = ((_native.device_cuda_index(d.handle), d) for d in devices(measurable=False))
    return {index: found for index, found in indexed if index is not None}


@per_process
def cuda_index(wanted: Device) -> int | None:
    return next((index for index, found in _by_cuda_index().items() if found == wanted), None)


def device(selector: Selector | None = None) -> Device:
    """The default device, or that of "cuda:1", an index, UUID, PCI address, vendor or name."""
    if isinstance(selector, Device):
        return selector
    text = None if selector is None else str(selector)
    if text is None or text.partition(":")[0] != "cuda":
        return _wrap(_native.device_find(text))
    known = {f"cuda:{index}": found for index, found in _by_cuda_index().items()}
    if text == "cuda":  # as PyTorch programs name their device
        if len(known) > 1:
            raise ValueError(f"name one of {', '.join(known)}, or leave the device out")
        text = "cuda:0"
    if text not in known:
        raise NotFoundError(f"there is no {text}; CUDA shows {', '.join(known) or 'no device'}")
    return known[text]


class Group(NamedTuple):
    """Devices of which no two share a sensor."""

    devices: tuple[Device, ...]
    handles: tuple["_native.Handle", ...]
    lacks_gpus: bool = False  # it stands for all GPUs, and one of them cannot be read


# Every device that has been in a group, and so may hold a label.
used: list[Device] = []
os.register_at_fork(after_in_child=used.clear)


def _group(members: Iterable[Device]) -> Group:
    boards = tuple({d.board_id or d.unique_id: d for d in members}.values())
    used.extend([d for d in boards if d not in used])
    return Group(boards, tuple(d.handle for d in boards))


@per_process
def all_gpus() -> Group:
    group = _group(map(_wrap, _native.default_gpus()))
    return group._replace(lacks_gpus=bool(group.devices and _native.unreadable_gpu_count()))


@per_process
def _selected(selectors: tuple[Selector, ...]) -> Group:
    if not selectors:
        raise ValueError("the list of devices is empty")
    return _group(map(device, selectors))


def select(selection: Selection) -> Group:
    if selection is None:
        return all_gpus()
    is_several = isinstance(selection, Iterable) and not isinstance(selection, str)
    return _selected(tuple(selection) if is_several else (selection,))  # type: ignore[arg-type]

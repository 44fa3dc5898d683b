"""Where PyTorch, CuPy and JAX queue their work. Nothing here imports or initialises one of them.

Triton launches on PyTorch's current stream.
"""

import ctypes
import gc
import os
import sys
from typing import Any, NamedTuple, Protocol

from . import _devices, _native
from ._devices import Group, Selection, per_process


class Framework(Protocol):
    def is_running(self) -> bool: ...

    def stream(self, index: int) -> int | None:
        """The address of the current CUDA stream on a device; None if it has no such thing."""

    def is_capturing(self) -> bool: ...

    def synchronize(self) -> None: ...


@per_process
def _cuda_driver() -> ctypes.PyDLL:
    """Raises OSError unless it is loaded already. Its calls here are too short to yield the GIL."""
    return ctypes.PyDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)


def cuda_devices_in_use() -> tuple[int, ...]:
    """Those on which this process has a context: a framework's current device may be another."""
    try:
        driver = _cuda_driver()
    except OSError:
        return ()
    count, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
    if driver.cuDeviceGetCount(ctypes.byref(count)):
        return ()
    state = ctypes.byref(flags), ctypes.byref(active)
    return tuple(
        index
        for index in range(count.value)
        if not driver.cuDevicePrimaryCtxGetState(index, *state) and active.value
    )


def devices_worked_on() -> tuple[int, ...]:
    """The same for AMD and Intel, as places in all_gpus(). None where there is no choice."""
    gpus = _devices.all_gpus().handles
    return tuple(
        i for i, gpu in enumerate(gpus) if len(gpus) > 1 and _native.device_has_own_work(gpu)
    )


def _synchronize_those_with_memory(backend: Any) -> None:
    """A wait on any other device would start the runtime there."""
    backend.synchronize()
    for index in range(backend.device_count()):
        if index != backend.current_device() and backend.memory_reserved(index):
            backend.synchronize(index)


class Torch:
    """On ROCm, `torch.cuda` stands for HIP, whose streams the library cannot borrow."""

    @property
    def _cuda(self) -> Any:
        return sys.modules["torch"].cuda

    def is_running(self) -> bool:
        return bool(self._cuda.is_initialized())

    def stream(self, index: int) -> int | None:
        is_hip = sys.modules["torch"].version.hip
        return None if is_hip else int(self._cuda.current_stream(index).cuda_stream)

    def is_capturing(self) -> bool:
        return bool(self._cuda.is_current_stream_capturing())

    def synchronize(self) -> None:
        if sys.modules["torch"].version.hip:
            _synchronize_those_with_memory(self._cuda)
        for index in cuda_devices_in_use():
            self._cuda.synchronize(index)


class TorchXpu:
    def is_running(self) -> bool:
        return bool(sys.modules["torch"].xpu.is_initialized())

    def stream(self, index: int) -> None:
        return None

    def is_capturing(self) -> bool:
        return False

    def synchronize(self) -> None:
        _synchronize_those_with_memory(sys.modules["torch"].xpu)


class CuPy:
    @property
    def _cuda(self) -> Any:
        return sys.modules["cupy"].cuda

    def is_running(self) -> bool:
        return bool(self._cuda and cuda_devices_in_use())

    def stream(self, index: int) -> int:
        return int(self._cuda.get_current_stream(index).ptr)

    def is_capturing(self) -> bool:
        streams = map(self._cuda.get_current_stream, cuda_devices_in_use())
        return any(stream.ptr and stream.is_capturing() for stream in streams)

    def synchronize(self) -> None:
        for index in cuda_devices_in_use():
            self._cuda.Device(index).synchronize()


class Jax:
    def is_running(self) -> bool:
        # JAX has no public way to ask this without starting its back ends.
        bridge = sys.modules.get("jax._src.xla_bridge")
        has_started = bridge is not None and bridge.backends_are_initialized()
        return bool(has_started and sys.modules["jax"].default_backend() != "cpu")

    def stream(self, index: int) -> None:
        return None

    def is_capturing(self) -> bool:
        return False

    def synchronize(self) -> None:
        jax = sys.modules["jax"]
        in_use = set()
        for array in jax.live_arrays():
            if not array.is_deleted():
                in_use |= array.block_until_ready().devices()
        # Work whose result was dropped has no array to wait for, but later work queues behind it.
        with jax.ensure_compile_time_eval():
            for device in in_use.intersection(jax.local_devices()):
                (jax.device_put(0.0, device) + 1).block_until_ready()


_known: list[tuple[str, Framework]] = [
    ("torch", Torch()),
    ("torch", TorchXpu()),
    ("cupy", CuPy()),
    ("jax", Jax()),
]


def running() -> list[Framework]:
    found: list[Framework] = []
    modules = sys.modules
    if "torch" not in modules and "cupy" not in modules and "jax" not in modules:
        return found  # the loop would be a tenth of a region's cost
    for module, framework in _known:
        try:
            if module in modules and framework.is_running():
                found.append(framework)
        except AttributeError:  # half imported, or a release without that part
            continue
    return found


def _forget_jax() -> None:
    """Its threads stay in the parent, so a child would wait for ever. The others notice a fork."""
    if "jax" in sys.modules:
        _known[:] = [entry for entry in _known if entry[0] != "jax"]


os.register_at_fork(after_in_child=_forget_jax)


def is_capturing(frameworks: list[Framework]) -> bool:
    return any(framework.is_capturing() for framework in frameworks)


def synchronize() -> None:
    """Waits for all queued work, unless a graph is being captured: a wait would spoil that."""
    frameworks = running()
    if frameworks and not is_capturing(frameworks):
        for framework in frameworks:
            framework.synchronize()


def finish(result: object) -> None:
    """Waits for a call's work. For JAX's arrays that is much quicker than a wait for all work."""
    if len(running()) == 1 and hasattr(result, "block_until_ready"):
        result.block_until_ready()
    else:
        synchronize()


def release_memory() -> None:
    """After a failure, whose traceback and cached blocks may hold what the next call needs."""
    gc.collect()
    for framework in running():
        if isinstance(framework, Torch):
            sys.modules["torch"].cuda.empty_cache()


@per_process
def _borrowed_queue(device: _devices.Device, stream: int) -> "_native.Handle":
    """Kept, because borrowing a stream sets a clock by the device's."""
    return _native.queue_borrow(device.handle, stream)


class Placement(NamedTuple):
    group: Group
    queues: tuple["_native.Handle", ...]  # one for each device, or none
    in_use: tuple[int, ...]  # as devices_in_use() gives them


def _current_queues(frameworks: list[Framework], group: Group) -> tuple["_native.Handle", ...]:
    """None, unless all the frameworks use the same stream on each of the devices."""
    queues = []
    for device in group.devices:
        index = _devices.cuda_index(device)
        streams = set() if index is None else {each.stream(index) for each in frameworks}
        stream = streams.pop() if len(streams) == 1 else None
        if stream is None:
            return ()
        queues.append(_borrowed_queue(device, stream))
    return tuple(queues)


@per_process
def _cuda_group(indices: tuple[int, ...]) -> Group:
    return _devices.select([f"cuda:{index}" for index in indices])


@per_process
def _part_of_all(places: tuple[int, ...]) -> Group:
    return _devices.select([_devices.all_gpus().devices[place] for place in places])


def devices_in_use() -> tuple[int, ...]:
    return cuda_devices_in_use() or devices_worked_on()


def place(frameworks: list[Framework], selection: Selection, on_streams: bool) -> Placement:
    """The devices that the frameworks' work goes to, and if possible its streams."""
    in_use = cuda_devices_in_use() if frameworks else ()
    if frameworks and not in_use and selection is None and (places := devices_worked_on()):
        return Placement(_part_of_all(places), (), places)
    group = _cuda_group(in_use) if selection is None and in_use else _devices.select(selection)
    queues = _current_queues(frameworks, group) if in_use and on_streams else ()
    return Placement(group, queues, in_use)

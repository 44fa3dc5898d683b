"""What the callbacks for PyTorch's trainers share: a region for each step, and their sums."""

import math
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed

from . import _devices
from ._devices import Device
from ._measure import Measurement

# To read a result is to fit the latest readings, which a log of every step must not do each time.
_READING_SECONDS = 1.0
# How often it looks whether the program has moved to other GPUs or streams.
_PLACING_SECONDS = 1.0
_MOST_PENDING = 256


@dataclass
class _Sums:
    steps: float = 0
    joules: float = 0
    samples: float = 0  # these two are NaN once a batch did not tell
    tokens: float = 0


@dataclass
class _Step:
    region: Measurement | None = None
    counts: _Sums = field(default_factory=_Sums)
    # Counts on their way from the GPU: the name, the number, and the event of its arrival.
    coming: list[tuple[str, Any, Any]] = field(default_factory=list)
    is_logged: bool = False


def _first_shape(batch: object) -> Any:
    """That of its first tensor that is no scalar, or None."""
    if isinstance(batch, torch.Tensor):
        return batch.shape or None
    items = list(batch.values()) if isinstance(batch, Mapping) else batch
    if not isinstance(items, list | tuple):
        return None
    return next(filter(None, map(_first_shape, items)), None)


def _work_of(batch: Any) -> tuple[Any, Any]:
    """Its samples, and its tokens without padding, as numbers or tensors. NaN where unknown."""
    ids = batch.get("input_ids") if type(batch) is dict or isinstance(batch, Mapping) else None
    first = _first_shape(ids) or _first_shape(batch)
    samples = math.nan if first is None else first[0]
    if not isinstance(ids, torch.Tensor) or ids.device.type not in ("cpu", "cuda", "xpu"):
        return samples, math.nan

    def of_each_token(name: str) -> Any:
        value = batch.get(name)
        return value if isinstance(value, torch.Tensor) and value.shape == ids.shape else None

    if (mask := of_each_token("attention_mask")) is not None:
        return samples, mask.count_nonzero()
    if samples == 1 and (positions := of_each_token("position_ids")) is not None:
        samples = (positions == positions[..., :1]).sum()  # they are joined into one row
    if (labels := of_each_token("labels")) is not None and labels.device == ids.device:
        # A prompt has no labels either. Padding is also one id, repeated up to the row's end.
        is_blank = (labels < 0) & (ids == ids[..., -1:])
        return samples, ids.numel() - is_blank.flip(-1).cumprod(-1).sum()
    return samples, ids.numel()


def _send_to_host(count: Any) -> tuple[Any, Any]:
    """The copy is valid once the event is done."""
    copy = count.to("cpu", non_blocking=True)
    return copy, getattr(torch, count.device.type).current_stream(count.device).record_event()


class StepMeter:
    """Every rank makes one, and asks it for metrics at the same steps.

    `device` is this rank's. `copies` ranks get each batch, as under tensor parallelism.
    """

    def __init__(self, device: Any = None, copies: int = 1) -> None:
        self._copies = copies
        self._step = _Step()
        self._placed: Measurement | None = None
        self._placed_at = -math.inf
        self._uncounted: deque[_Step] = deque()
        self._pending: deque[_Step] = deque()  # counted, but their energy is not read yet
        self._read = _Sums()
        self._read_at = -math.inf
        self._is_open = self._is_cut = self._is_shared = False
        self._has_tokens = True
        self._group = None
        self._devices: list[Device] | None = None
        if device and torch.distributed.is_available() and torch.distributed.is_initialized():
            self._share_out(device)

    def _share_out(self, device: Any) -> None:
        """Gives each GPU to the first rank that uses it."""
        # NCCL's sums are on the GPU, and to read one would be to wait for that.
        self._group = torch.distributed.new_group(backend="gloo")
        is_cuda = device.type == "cuda" and not torch.version.hip
        own = _devices.select(device if is_cuda else None).devices
        boards = {each.board_id or each.unique_id: each for each in own}
        of_ranks: list[Any] = [None] * torch.distributed.get_world_size()
        torch.distributed.all_gather_object(of_ranks, list(boards), self._group)
        taken = {board for each in of_ranks[: torch.distributed.get_rank()] for board in each}
        self._devices = [each for board, each in boards.items() if board not in taken]
        self._is_shared = sum(map(len, of_ranks)) > len(set().union(*of_ranks))

    def begin(self) -> None:
        """Unless a step is open. Begun as the last one ends, it includes the wait for its data."""
        if not self._is_open and self._devices != []:
            now = time.monotonic()
            if self._placed and now - self._placed_at < _PLACING_SECONDS:
                self._step.region = self._placed._another().__enter__()
            else:
                self._placed = Measurement("step", self._devices, None).__enter__()
                self._step.region = self._placed
                self._placed_at = now
        self._is_open = True

    def count(self, batch: Any) -> None:
        """The GPU counts what it holds, and nothing waits for its answer."""
        self._step.counts.steps = 1
        for name, number in zip(("samples", "tokens"), _work_of(batch), strict=True):
            if isinstance(number, torch.Tensor) and not number.is_cpu:
                self._step.coming.append((name, *_send_to_host(number)))
            else:
                self._add(self._step, name, number)

    def _add(self, step: _Step, name: str, number: Any) -> None:
        vars(step.counts)[name] += float(number) / self._copies

    def pause(self) -> None:
        """For an evaluation or a checkpoint. The metrics leave out a step that it cuts in two."""
        was_cut = self._is_cut or self._step.counts.steps > 0
        self._is_cut = True
        self.end()
        self._is_cut = was_cut

    def end(self) -> None:
        step, self._step, self._is_open = self._step, _Step(), False
        if step.region:
            step.region.__exit__()
            if step.region._has_missed_device:  # as at the first step of DataParallel
                self._placed = None
        step.is_logged = step.counts.steps > 0 and not self._is_cut
        self._is_cut = False
        self._uncounted.append(step)
        self.finish_counts(waits=False)
        # Each holds memory in the library, and logs may be far apart.
        if len(self._pending) >= _MOST_PENDING:
            self._read_pending(waits=False)

    def finish_counts(self, *, waits: bool) -> None:
        """Gives the ended steps their work, as far as their counts have arrived."""
        while self._uncounted:
            step = self._uncounted[0]
            if not waits and not all(event.query() for _, _, event in step.coming):
                return
            self._uncounted.popleft()
            counts = step.counts
            while step.coming:
                name, number, event = step.coming.pop()
                event.synchronize()
                self._add(step, name, number)
            self._has_tokens &= not math.isnan(counts.tokens)
            work = (counts.tokens, "token") if self._has_tokens else (counts.samples, "sample")
            # A shared GPU does other ranks' work too.
            if step.region and not self._is_shared and not math.isnan(work[0]):
                step.region.set_work(*work)
            if step.is_logged:
                self._pending.append(step)

    def _read_pending(self, waits: bool) -> None:
        self.finish_counts(waits=waits)
        while self._pending:
            region, counts = self._pending[0].region, self._pending[0].counts
            if region and not waits and not region.ready:
                return
            self._pending.popleft()
            joules = region._whole_joules() if region else 0
            if joules is None:
                continue
            self._read.steps += 1
            self._read.joules += joules
            self._read.samples += counts.samples
            self._read.tokens += counts.tokens

    def metrics(self, *, waits: bool = False) -> dict[str, float]:
        """Of all ranks' steps since the last metrics, as far as the sensors have seen them."""
        if waits or time.monotonic() - self._read_at >= _READING_SECONDS:
            self._read_pending(waits)
            self._read_at = time.monotonic() if self._read.steps else self._read_at
        if not self._read.steps and not self._group:
            return {}
        # Ranks may have read different numbers of steps, so their means are added.
        steps = self._read.steps or math.nan
        means = [self._read.joules / steps, self._read.samples / steps, self._read.tokens / steps]
        if self._group:
            sums = torch.tensor(means, dtype=torch.float64, device="cpu")
            torch.distributed.all_reduce(sums, group=self._group)
            means = sums.tolist()
        joules, samples, tokens = means
        if not joules > 0:
            return {}
        self._read = _Sums()
        units = {"step": 1, "sample": samples, "token": tokens}
        return {f"joules_per_{unit}": joules / count for unit, count in units.items() if count > 0}

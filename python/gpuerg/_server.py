"""The energy of each request, in a server that batches many into a step."""

import contextlib
import itertools
import threading
from array import array
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from . import _devices, _native
from ._devices import Device, Selection
from ._energy import Energy, HasEnergy, fields_of
from ._errors import ForkedError

RequestStep = tuple[Hashable, int, int]  # an id, new tokens, cached tokens

_MOST_RESULTS = 65536
_FINISHES_PER_COLLECTION = 256


class RequestEnergy(NamedTuple):
    """A request's share of its steps, idle power included. `joules_error` is a 95% half-width."""

    id: Hashable
    joules: float | None
    joules_error: float | None
    prefill_tokens: int
    decode_tokens: int
    method: str | None
    warning_codes: tuple[str, ...]


class Cost(NamedTuple):
    """The joules of one, and how many the steps have had."""

    joules: float | None
    joules_error: float | None
    count_so_far: float


class Costs(NamedTuple):
    # In the order of erg_cost_kind.
    step: Cost
    prefill_token: Cost
    decode_token: Cost
    context_token: Cost
    prefill_pair: Cost
    masked_pair: Cost


class ServerTotals(NamedTuple):
    step_joules: float | None  # given to requests so far
    unassigned_joules: float | None  # the rest of the server's energy, once it has stopped
    finished_requests: int
    dropped_requests: int  # the oldest results, when too many were not taken


class Server(HasEnergy):
    """Shares the energy of all GPUs, or of `device`, among the requests of the steps marked on it.

    Its own energy is that from its making until stop(), or the end of its `with` block.
    """

    def __init__(self, device: Selection = None) -> None:
        self._group = _devices.select(device)
        self._server = _native.server_start(() if device is None else self._group.handles)
        self._lock = threading.RLock()
        self._new_numbers = itertools.count()
        self._numbers: dict[Hashable, int] = {}  # the library's ids for unfinished requests
        self._finished: deque[tuple[int, Hashable]] = deque()  # whose results have yet to come
        self._finishes = self._dropped = 0
        self._results: deque[RequestEnergy] = deque(maxlen=_MOST_RESULTS)
        self.has_stopped = False

    @property
    def devices(self) -> tuple[Device, ...]:
        return self._group.devices

    @property
    def energy(self) -> Energy:
        return Energy(**fields_of(_native.server_energy(self._server)))

    def begin_step(self) -> None:
        """Before a step's work is queued. Steps may overlap, and end in order."""
        _native.server_begin_step(self._server)

    def end_step(self, requests: Iterable[RequestStep]) -> None:
        """Once the host has the step's output. Each request is (id, new tokens, cached tokens)."""
        # Held to the end, so that every request that the library knows has its id here.
        with self._lock:
            values = array("q")
            try:
                for key, new, cached in requests:
                    number = self._numbers.get(key)
                    if number is None:
                        number = self._numbers[key] = next(self._new_numbers)
                    values.extend((number, new, cached))
            except BaseException:
                _native.server_end_step(self._server, None)
                raise
            _native.server_end_step(self._server, values.tobytes())

    @contextlib.contextmanager
    def step(self, requests: Iterable[RequestStep]) -> Iterator[None]:
        """A step whose output is on the host by the end of the block."""
        listed = list(requests)  # the step may change what a generator reads
        self.begin_step()
        try:
            yield
        finally:
            self.end_step(listed)

    def finish(self, request: Hashable) -> None:
        """After its last step, also if it was cancelled. One without a step has no result."""
        with self._lock:
            self._finish(request)

    def _finish(self, request: Hashable) -> None:
        if request not in self._numbers:
            return
        _native.server_finish_request(self._server, self._numbers[request])
        self._finished.append((self._numbers.pop(request), request))
        self._finishes += 1
        # The ids would pile up, were the results never taken.
        if self._finishes % _FINISHES_PER_COLLECTION == 0:
            self._collect()

    def _collect(self) -> None:
        while taken := _native.server_take_requests(self._server):
            for number, joules, error, prefill, decode, method, codes in taken:
                # Those before it were dropped, or had no step.
                while self._finished[0][0] != number:
                    self._finished.popleft()
                key = self._finished.popleft()[1]
                self._dropped += len(self._results) == _MOST_RESULTS
                self._results.append(
                    RequestEnergy(key, joules, error, prefill, decode, method, tuple(codes))
                )

    def take(self, *, wait: bool = False) -> list[RequestEnergy]:
        """Moves out the results that are ready, or with `wait` those of all finished requests."""
        if wait:
            _native.server_flush(self._server)
        with self._lock:
            self._collect()
            taken = list(self._results)
            self._results.clear()
        return taken

    @property
    def costs(self) -> Costs:
        found = (_native.server_cost(self._server, kind) for kind in range(len(Costs._fields)))
        return Costs(*(Cost(*values.values()) for values in found))

    @property
    def totals(self) -> ServerTotals:
        values = _native.server_totals(self._server)
        values["dropped_requests"] += self._dropped
        return ServerTotals(**values)

    def stop(self) -> Energy:
        """Finishes every request, and waits for the sensors."""
        with self._lock:
            if not self.has_stopped:
                for request in list(self._numbers):
                    self._finish(request)
            self.has_stopped = True
            _native.server_stop(self._server)
            self._collect()
        return self.energy

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(ForkedError):
            self.stop()

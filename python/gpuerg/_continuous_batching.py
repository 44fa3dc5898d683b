"""Marks the steps of transformers' continuous batching. Its loop has no hooks, so it is wrapped."""

import functools
import warnings
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from transformers.generation.continuous_batching.continuous_api import ContinuousBatchProcessor

from ._devices import Selection
from ._errors import Error
from ._server import RequestStep, Server


class _Loop:
    """One generation loop. When it is asynchronous, it queues a step before the last has ended."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._in_flight: deque[list[RequestStep]] = deque()
        self._unfinished: set[Any] = set()

    def begin_step(self, processor: Any) -> None:
        io = processor.inputs_and_outputs
        if processor.use_async_batching:
            io = io.io_pairs[io.current_pair].host_io
        # A request's position is already that after the step.
        batch: list[RequestStep] = [
            (each.state.request_id, new, each.state.position_offset - new)
            for each in io.requests_in_batch
            if (new := each.query_length)
        ]
        self.server.begin_step()
        self._in_flight.append(batch)

    def _end_steps(self, left: int) -> None:
        while len(self._in_flight) > left:
            batch = self._in_flight.popleft()
            self.server.end_step(batch)
            self._unfinished.update(key for key, _, _ in batch)

    def end_step(self, processor: Any) -> None:
        io = processor.inputs_and_outputs
        if processor.use_async_batching:
            # That of the step before, which the loop is about to wait for anyway.
            io.io_pairs[io.current_pair].d2h_over.synchronize()
        self._end_steps(left=1 if processor.use_async_batching else 0)

    def finish_requests(self, processor: Any) -> None:
        scheduler = processor.scheduler
        # One that was put back to wait, for want of cache, goes on later under its id.
        gone = self._unfinished.difference(scheduler.active_requests)
        gone = gone.difference(scheduler.waiting_requests)
        if gone:
            gone -= {key for batch in self._in_flight for key, _, _ in batch}
        for key in gone:
            self.server.finish(key)
        self._unfinished -= gone

    def rest(self, processor: Any) -> None:
        """The loop itself collects its last step only when the next request comes."""
        if self._in_flight and processor.use_async_batching:
            processor.inputs_and_outputs.compute_stream.synchronize()
        self._end_steps(left=0)
        self.finish_requests(processor)


_servers: weakref.WeakKeyDictionary[Any, Server] = weakref.WeakKeyDictionary()  # by model
_loops: weakref.WeakKeyDictionary[Any, _Loop] = weakref.WeakKeyDictionary()  # by processor


def _tell(processor: Any, event: Callable[[_Loop, Any], None]) -> None:
    """An exception here would fail every request, so it ends the measuring instead."""
    loop = _loops.get(processor)
    if loop is None or loop.server.has_stopped:
        return
    try:
        event(loop, processor)
    except Exception as error:
        if not loop.server.has_stopped:
            warnings.warn(f"gpuerg stops measuring requests: {error!r}", RuntimeWarning, 1)
            loop.server.stop()


@functools.cache
def _wrap_loop() -> None:
    kind: Any = ContinuousBatchProcessor
    prepare, step, fail = kind.prepare_next_batch, kind._generation_step, kind.fail_all_requests

    @functools.wraps(prepare)
    def prepare_next_batch(processor: Any) -> Any:
        _tell(processor, _Loop.finish_requests)
        has_batch = prepare(processor)
        if not has_batch:
            _tell(processor, _Loop.rest)
        return has_batch

    @functools.wraps(step)
    def generation_step(processor: Any, model: Any) -> None:
        server, loop = _servers.get(model), _loops.get(processor)
        if server and (loop is None or loop.server is not server):
            _loops[processor] = _Loop(server)
        _tell(processor, _Loop.begin_step)
        step(processor, model)
        _tell(processor, _Loop.end_step)

    @functools.wraps(fail)
    def fail_all_requests(processor: Any, error: Exception) -> None:
        fail(processor, error)
        _tell(processor, _Loop.rest)

    kind.prepare_next_batch, kind._generation_step = prepare_next_batch, generation_step
    kind.fail_all_requests = fail_all_requests


def serve(model: Any, device: Selection) -> Server:
    # A wrapper, such as torch.compile's or PEFT's, hands continuous batching to the model in it.
    model = model.init_continuous_batching.__self__
    if model in _servers and not _servers[model].has_stopped:
        raise Error("the model has a server already; stop that first")
    _wrap_loop()
    server = _servers[model] = Server(device)
    return server

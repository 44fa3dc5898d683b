"""Zeus on the same bursts, with no gpuerg sampler running, and the cost of its empty window."""

import statistics
import time
import warnings
from functools import partial
from typing import Any

from . import peers
from .bursts import SIZES_MS, Bursts, Trial, error_row_name, median_error, of_size
from .overhead_section import REGION_ROW
from .results import Row
from .session import Session

EMPTY_WINDOWS = 50


def with_window(monitor: Any, bursts: Bursts, launches: int, label: str) -> Trial:
    # The worker waits for the GPU before it answers, so Zeus has nothing to synchronise.
    monitor.begin_window(label, sync_execution=False)
    start, end = bursts.launch(launches)
    joules = monitor.end_window(label, sync_execution=False).gpu_energy[0]
    return {"start": start, "end": end, "joules": joules}


def empty_window_seconds(monitor: Any) -> float:
    start = time.perf_counter()
    monitor.begin_window("empty", sync_execution=False)
    monitor.end_window("empty", sync_execution=False)
    return time.perf_counter() - start


def run(session: Session) -> None:
    peers.confine()
    import zeus
    from zeus.monitor import ZeusMonitor

    warnings.filterwarnings("ignore", "The energy consumption of one or more GPUs was measured as")
    monitor = ZeusMonitor(gpu_indices=[0], cpu_indices=[])
    bursts = Bursts(session)

    cost = statistics.median(empty_window_seconds(monitor) for _ in range(EMPTY_WINDOWS))
    rows = [Row(REGION_ROW, "µs", peer=cost, peer_name="Zeus")]
    session.save(rows, version=zeus.__version__)

    bursts.take_reference()
    trials = list(bursts.trials(partial(with_window, monitor, bursts), 1 if session.quick else 8))
    for size in SIZES_MS:
        error = median_error(of_size(trials, size))
        rows.append(Row(error_row_name(size), "%", peer=error, peer_name="Zeus"))
    session.save(rows, **bursts.details(), trials=trials)
    bursts.worker.finish()

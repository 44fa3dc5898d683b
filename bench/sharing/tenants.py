"""Programs that share a GPU, each under `gpuerg run --record`. The reference is what the same
batches cost alone, above idle. It is taken last, and gpuerg is scored on the readings before it.

The recordings stay beside the results, which have each phase's times and reference from the moment
that those are known. So `add_estimates` can score them again without a GPU."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import offline
from harness.child import Child
from harness.reference import IDLE_SECONDS, Counter
from harness.session import Session

SENSOR = (
    "SELECT has_counter, has_power, has_history, counter_period_seconds, counter_lag_seconds, "
    "counter_wrap_joules, power_period_seconds, power_lag_seconds, power_window_seconds, "
    "power_delay_seconds, power_limit_watts FROM devices WHERE id = 0"
)
READINGS = (
    "SELECT kind, start_seconds, end_seconds, value FROM readings WHERE device = 0 ORDER BY id"
)
REFERENCE_SECONDS = 2


class Tenant:
    """Its worker prints a line when it is ready, and answers SECONDS with BATCHES START END."""

    def __init__(self, session: Session, name: str, worker: Sequence[str]) -> None:
        self.recording = session.output.with_name(f"{session.output.stem}-{name}.db")
        self.recording.unlink(missing_ok=True)
        self.result = self.recording.with_suffix(".json")
        options = ["--record", str(self.recording), "-o", str(self.result)]
        self.child = Child([session.gpuerg, "run", *options, "--", *worker])

    def work(self, seconds: float) -> int:
        return int(self.child.ask(str(seconds))[0])

    def batch_joules(self, counter: Counter, idle_watts: float, seconds: float) -> float:
        answer: list[float] = []

        def work() -> tuple[float, float]:
            answer.extend(map(float, self.child.ask(str(seconds))))
            return answer[1], answer[2]

        watts = counter.reference(work, 1).watts
        return (watts - idle_watts) * (answer[2] - answer[1]) / answer[0]


Plan = Callable[[int, Tenant], int]  # runs the tenant with that index, and returns its batches


@dataclass
class Phase:
    """The lists have an entry for each program."""

    start: float
    end: float
    batches: list[int]
    reference_joules: list[float] = field(default_factory=list)
    with_regions: list[offline.Estimate] = field(default_factory=list)
    plain: list[offline.Estimate] = field(default_factory=list)  # polls and sleep, as in any `run`
    from_polls: list[offline.Estimate] = field(default_factory=list)
    as_served: list[offline.Estimate] = field(default_factory=list)  # of the first phase
    by_utilisation: list[offline.Estimate] = field(default_factory=list)

    def misplaced(self, estimates: list[offline.Estimate]) -> float:
        return offline.misplaced(estimates, self.reference_joules)

    def holds(self) -> list[bool]:
        pairs = zip(
            self.with_regions + self.plain + self.from_polls, 3 * self.reference_joules, strict=True
        )
        return [abs(joules - truth) <= error for (joules, error), truth in pairs]


def add_estimates(build: Path, recording: Path, idle_watts: float, phases: list[Phase]) -> None:
    with contextlib.closing(sqlite3.connect(recording)) as database:
        sensor = database.execute(SENSOR).fetchone()
        readings = [offline.Reading(*row) for row in database.execute(READINGS)]
    readings = [reading for reading in readings if reading.end < phases[-1].end + IDLE_SECONDS]
    watched = [reading for reading in readings if reading.kind != offline.QUEUED]
    polled = [reading for reading in watched if reading.kind != offline.AWAKE]
    times = [(phase.start, phase.end) for phase in phases]
    told, plain, untold = (
        offline.estimate(build, sensor, each, times) for each in (readings, watched, polled)
    )
    phases[0].as_served.append(offline.without_hindsight(build, sensor, watched, *times[0]))
    for i, phase in enumerate(phases):
        phase.with_regions.append(told[i])
        phase.plain.append(plain[i])
        phase.from_polls.append(untold[i])
        phase.by_utilisation.append(offline.by_utilisation(polled, idle_watts, *times[i]))


def share(
    session: Session, workers: dict[str, list[str]], plans: Sequence[Plan]
) -> tuple[list[Phase], dict[str, Any]]:
    """Returns a phase for each plan, and each program's result for its whole run."""
    tenants = [Tenant(session, name, worker) for name, worker in workers.items()]
    counter = Counter(session.gpu)
    pids = {int(tenant.child.read()[0]) for tenant in tenants}
    if (listed := set(counter.process_ids())) and not pids <= listed:
        raise RuntimeError(f"the workers are {pids}, but NVML lists {listed}, as in a container")
    time.sleep(1.5)
    phases = []
    with ThreadPoolExecutor(len(tenants)) as pool:
        for plan in plans:
            start = time.monotonic()
            batches = list(pool.map(plan, range(len(tenants)), tenants))
            time.sleep(0.3)
            phases.append(Phase(start, time.monotonic(), batches))
    idle_watts = counter.idle_watts()
    for i, tenant in enumerate(tenants):
        each = tenant.batch_joules(
            counter, idle_watts, min(session.reference_seconds, REFERENCE_SECONDS)
        )
        for phase in phases:
            phase.reference_joules.append(each * phase.batches[i])
    session.save([], phases=[asdict(phase) for phase in phases], idle_watts=idle_watts)
    for tenant in tenants:
        tenant.child.hang_up()
    for tenant in tenants:
        tenant.child.finish()
        add_estimates(session.build, tenant.recording, idle_watts, phases)
    results = (json.loads(tenant.result.read_text()) for tenant in tenants)
    return phases, dict(zip(workers, results, strict=True))

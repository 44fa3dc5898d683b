"""A training job beside a decoder. Neither has regions, and each is alone for a while."""

import statistics
import sys
import time
from dataclasses import asdict
from pathlib import Path

from harness.results import Row
from harness.session import Session
from tenants import Tenant, share


def run(session: Session) -> None:
    alone_seconds, together_seconds = (2, 8) if session.quick else (2.5, 15)

    def staggered(index: int, tenant: Tenant) -> int:
        time.sleep(index * alone_seconds)
        return tenant.work(alone_seconds + together_seconds)

    script = str(Path(__file__).with_name("model_worker.py"))
    workers = {name: [sys.executable, script, name] for name in ("train", "decode")}
    (phase,), results = share(session, workers, [staggered])
    rows = [
        Row(
            "training beside a decoder: energy misplaced",
            "%",
            phase.misplaced(phase.plain),
            at_most=0.1,
            peer=phase.misplaced(phase.by_utilisation),
            peer_name="by utilisation",
        ),
        Row("the same, without hindsight", "%", phase.misplaced(phase.as_served)),
        Row(
            "models: intervals that hold the reference",
            "%",
            statistics.fmean(phase.holds()),
            at_least=0.9,
        ),
    ]
    session.save(rows, phases=[asdict(phase)], runs=results)

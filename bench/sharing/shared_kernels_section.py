"""Three programs with different kernels, in random spells and then all at once."""

import random
import statistics
import time
from dataclasses import asdict

from harness.results import Row
from harness.session import Session
from tenants import Tenant, share

SPELL_SECONDS = (0.1, 1.5)


def run(session: Session) -> None:
    spells_seconds, together_seconds = (11, 4) if session.quick else (20, 6)

    def in_spells(_: int, tenant: Tenant) -> int:
        batches, end = 0, time.monotonic() + spells_seconds
        while (rest := random.uniform(*SPELL_SECONDS)) < end - time.monotonic() - 0.1:
            time.sleep(rest)
            batches += tenant.work(min(random.uniform(*SPELL_SECONDS), end - time.monotonic()))
        return batches

    workers = {name: [session.program("spell_worker"), name] for name in ("fma", "copy", "few")}
    plans = [in_spells, lambda _, tenant: tenant.work(together_seconds)]
    (spells, together), results = share(session, workers, plans)
    rows = [
        Row(
            f"{name}: energy misplaced",
            "%",
            phase.misplaced(estimates),
            at_most=target,
            peer=phase.misplaced(phase.by_utilisation),
            peer_name="by utilisation",
        )
        for name, phase, estimates, target in (
            ("random spells", spells, spells.plain, 0.05),
            ("all at once", together, together.plain, 0.08),
            ("random spells, with regions", spells, spells.with_regions, 0.05),
            ("all at once, with regions", together, together.with_regions, 0.08),
            ("random spells, without hindsight", spells, spells.as_served, 0.12),
            ("random spells, from polls alone", spells, spells.from_polls, 0.12),
            ("all at once, from polls alone", together, together.from_polls, None),
        )
    ]
    held = statistics.fmean(spells.holds() + together.holds())
    rows.append(Row("kernels: intervals that hold the reference", "%", held, at_least=0.9))
    session.save(rows, phases=[asdict(spells), asdict(together)], runs=results)

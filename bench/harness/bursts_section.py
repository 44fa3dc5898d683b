"""The error of a region around one isolated burst, and whether its error bar holds."""

import importlib.util
import statistics
from collections.abc import Iterator, Sequence
from functools import partial

from .bursts import SIZES_MS, Bursts, Trial, error_row_name, median_error, median_size, of_size
from .results import Row
from .session import Session

TARGETS = {10: 0.05, 50: 0.03, 100: 0.02, 300: 0.01}


def with_region(bursts: Bursts, launches: int, label: str) -> Trial:
    *figures, method, warnings = bursts.measure(launches, label)
    names = ("start", "end", "joules", "joules_error", "idle_watts")
    trial: Trial = dict(zip(names, map(float, figures), strict=True))
    return trial | {"method": method, "warnings": int(warnings)}


def with_two_reads(bursts: Bursts, launches: int, _label: str) -> Trial:
    before = bursts.counter.joules()
    start, end = bursts.launch(launches)
    return {"start": start, "end": end, "joules": bursts.counter.joules() - before}


def share_held(trials: Sequence[Trial]) -> float:
    return statistics.fmean(
        abs(trial["joules"] - trial["reference_joules"]) <= trial["joules_error"]
        for trial in trials
    )


def median_half_width(trials: Sequence[Trial]) -> float:
    return median_size([trial["joules_error"] / trial["reference_joules"] for trial in trials])


def summary(trials: Sequence[Trial]) -> dict[str, float]:
    return {
        "median_error": median_error(trials),
        "median_signed_error": statistics.median(trial["relative_error"] for trial in trials),
        "median_half_width": median_half_width(trials),
        "share_held": share_held(trials),
    }


def rows(trials: Sequence[Trial], two_reads: Sequence[Trial], deficit: float) -> Iterator[Row]:
    errors = {size: median_error(of_size(trials, size)) for size in SIZES_MS}
    for size, error in errors.items():
        yield Row(error_row_name(size), "%", error, at_most=TARGETS[size])
    for size, error in errors.items():
        naive = median_error(of_size(two_reads, size))
        yield Row(
            f"{size} ms burst: beside the counter", "%", error, peer=naive, peer_name="2 reads"
        )
    # A burst does not warm the chip as the reference does, and so really draws less.
    yield Row("reference: less power at its start", "%", deficit)
    for size in SIZES_MS:
        cold = [(1 + t["relative_error"]) / (1 - deficit) - 1 for t in of_size(trials, size)]
        yield Row(f"{size} ms burst: against that start", "%", median_size(cold))
    yield Row(f"error bars that hold, of {len(trials)}", "%", share_held(trials), at_least=0.9)
    width = median_half_width(trials) / median_error(trials)
    yield Row("median half-width / median error", "x", width, at_most=4)


def add_rows(trials: Sequence[Trial], sizes_ms: Sequence[int]) -> Iterator[Row]:
    for size in sizes_ms:
        sized = of_size(trials, size)
        yield Row(f"{size} ms of torch.add: median error", "%", median_error(sized))
        yield Row(f"{size} ms of torch.add: median half-width", "%", median_half_width(sized))
        yield Row(f"{size} ms of torch.add: bars that hold", "%", share_held(sized), at_least=0.9)


def run_torch_add(session: Session, groups: int, per_size: int, earlier: Sequence[Row]) -> None:
    from .torch_add import TorchAddBursts

    readings = session.output.with_name(f"{session.output.stem}-add-readings.csv")
    bursts = TorchAddBursts(session, readings)
    trials: list[Trial] = []
    for _ in range(groups):
        bursts.take_reference()
        trials += bursts.trials(partial(with_region, bursts), per_size)
        session.save(
            [*earlier, *add_rows(trials, bursts.sizes_ms)],
            torch_add=bursts.details() | {"trials": trials},
        )
    bursts.worker.finish()


def run_fma(session: Session, groups: int, per_size: int) -> list[Row]:
    readings = session.output.with_name(f"{session.output.stem}-readings.csv")
    bursts = Bursts(session, readings)
    trials: list[Trial] = []
    two_reads: list[Trial] = []
    for _ in range(groups):
        bursts.take_reference()
        trials += bursts.trials(partial(with_region, bursts), per_size)
        two_reads += bursts.trials(partial(with_two_reads, bursts), 1)
        session.save(
            rows(trials, two_reads, bursts.early_deficit()),
            by_size_ms={size: summary(of_size(trials, size)) for size in SIZES_MS},
            **bursts.details(),
            trials=trials,
            two_reads=two_reads,
        )
    bursts.worker.finish()
    return list(rows(trials, two_reads, bursts.early_deficit()))


def run(session: Session) -> None:
    groups, per_size = (1, 1) if session.quick else (6, 5)
    table = run_fma(session, groups, per_size)
    if importlib.util.find_spec("torch"):
        run_torch_add(session, min(groups, 4), per_size, table)

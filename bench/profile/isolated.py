"""The power of each of kernel_mix's kernels alone, and a profile's figures against it."""

import functools
import json
from dataclasses import dataclass

from harness import results
from harness.child import Child
from harness.reference import Counter
from harness.session import Session
from profiled import Profiled

KERNELS = ("spin", "fma_some", "copy_some", "fma_all", "copy_all", "fma_and_copy")
WARMING_SECONDS, WARM_SECONDS = 1.5, 0.7


@dataclass
class Comparison:
    name: str
    alone_watts: float
    warm_watts: float  # alone too, but right after the loop of all the kernels
    watts: float
    error_watts: float
    share: float

    @property
    def miss_watts(self) -> float:
        return abs(self.watts - self.alone_watts)

    @property
    def warm_miss_watts(self) -> float:
        return abs(self.watts - self.warm_watts)


def _loop(child: Child, name: str, seconds: float) -> tuple[float, float]:
    start, end = child.ask(f"{name} {seconds}")
    return float(start), float(end)


def _after_warming(child: Child, name: str) -> tuple[float, float]:
    _loop(child, "loop", WARMING_SECONDS)
    return _loop(child, name, WARM_SECONDS)


def references(session: Session, kind: str) -> dict[str, float]:
    """`alone` or `warm`, from raw ticks of the counter. Measured once for all the sections."""
    key = f"{kind}_references"
    for section in json.loads(session.output.read_text())["sections"].values():
        if key in section:
            return dict(section[key])
    counter, child = Counter(session.gpu), Child([session.program("kernel_mix"), "alone"])
    _loop(child, KERNELS[0], 0.01)  # until it has started
    seconds = 0.7 if session.quick else 2.0
    loop = _after_warming if kind == "warm" else functools.partial(_loop, seconds=seconds)
    watts = {
        name: counter.reference(functools.partial(loop, child, name), 1).watts for name in KERNELS
    }
    child.finish()
    results.update(session.output, session.name, {key: watts})
    return watts


def compare(session: Session, run: Profiled) -> list[Comparison]:
    if missing := set(KERNELS) - set(run.kernels):
        raise RuntimeError(f"{sorted(missing)} were not traced: {run.result['warnings']}")
    watts = {kind: references(session, kind) for kind in ("alone", "warm")}
    return [
        Comparison(
            name,
            watts["alone"][name],
            watts["warm"][name],
            row["mean_watts"],
            row["joules_error"] / row["seconds"],
            row["share"],
        )
        for name, row in ((name, run.kernels[name]) for name in KERNELS)
    ]


def held(kernels: list[Comparison]) -> float:
    """The part of the kernels whose error bar holds their power alone."""
    return sum(kernel.miss_watts <= kernel.error_watts for kernel in kernels) / len(kernels)

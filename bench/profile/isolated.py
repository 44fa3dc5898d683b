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


@dataclass
class Comparison:
    name: str
    alone_watts: float
    watts: float
    error_watts: float
    share: float

    @property
    def miss_watts(self) -> float:
        return abs(self.watts - self.alone_watts)


def _loop(child: Child, name: str, seconds: float) -> tuple[float, float]:
    start, end = child.ask(f"{name} {seconds}")
    return float(start), float(end)


def alone_watts(session: Session) -> dict[str, float]:
    """From raw ticks of the counter. Measured once, for every section that asks."""
    for section in json.loads(session.output.read_text())["sections"].values():
        if "alone_watts" in section:
            return dict(section["alone_watts"])
    counter, child = Counter(session.gpu), Child([session.program("kernel_mix"), "alone"])
    _loop(child, KERNELS[0], 0.01)  # until it has started
    seconds = 0.7 if session.quick else 2.0
    watts = {
        name: counter.reference(functools.partial(_loop, child, name, seconds), 1).watts
        for name in KERNELS
    }
    child.finish()
    results.update(session.output, session.name, {"alone_watts": watts})
    return watts


def compare(session: Session, run: Profiled) -> list[Comparison]:
    if missing := set(KERNELS) - set(run.kernels):
        raise RuntimeError(f"{sorted(missing)} were not traced: {run.result['warnings']}")
    rows = [(name, watts, run.kernels[name]) for name, watts in alone_watts(session).items()]
    return [
        Comparison(
            name, watts, row["mean_watts"], row["joules_error"] / row["seconds"], row["share"]
        )
        for name, watts, row in rows
    ]


def held(kernels: list[Comparison]) -> float:
    """The part of the kernels whose error bar holds their power alone."""
    return sum(kernel.miss_watts <= kernel.error_watts for kernel in kernels) / len(kernels)

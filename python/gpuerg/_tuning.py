"""The result of a search of a function's parameters."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._energy import Caveat, _spelled


def settings_of(parameters: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in parameters.items())


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One value of each parameter. Its figures are for one of the search's `unit`."""

    parameters: dict[str, Any]
    outcome: str  # valid, wrong_output, out_of_memory, crashed or not_run
    message: str | None = None  # why it failed
    stage: str | None = None  # the last that it reached
    joules: float | None = None
    joules_error: float | None = None
    seconds: float | None = None
    seconds_error: float | None = None
    method: str | None = None
    tied: bool = False  # it cannot be told from the winner
    on_front: bool = False  # no other is both faster and more frugal

    def __str__(self) -> str:
        settings = settings_of(self.parameters)
        if self.outcome != "valid":
            return f"{settings}: {self.outcome}" + (f" ({self.message})" if self.message else "")
        energy = f"{_spelled(self.joules, 'J')} ± {_spelled(self.joules_error, 'J')}"
        energy = "unread energy" if self.joules is None else energy
        energy += " (modelled)" if self.method == "modelled" else ""
        return f"{settings}: {energy} in {_spelled(self.seconds, 's')}"


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """`winner.parameters` are the ones to use."""

    winner: Candidate
    reference: Candidate  # the first that worked
    candidates: tuple[Candidate, ...]
    objective: str
    unit: str  # "call", or that of the work
    wall_seconds: float
    warnings: tuple[Caveat, ...]

    @property
    def front(self) -> list[Candidate]:
        """From the fastest to the most frugal."""
        return sorted((c for c in self.candidates if c.on_front), key=lambda c: c.seconds or 0)

    @property
    def saving(self) -> float | None:
        """The part of the reference's energy that the winner saves."""
        after, before = self.winner.joules, self.reference.joules
        is_measured = self.winner.method != "modelled"
        return 1 - after / before if after and before and is_measured else None

    @property
    def saving_error(self) -> float | None:
        if self.saving is None or self.winner is self.reference:
            return self.saving
        pair = self.winner, self.reference
        parts = (c.joules_error / c.joules for c in pair if c.joules and c.joules_error)
        return (1 - self.saving) * math.hypot(*parts)

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {
            "saving": self.saving,
            "saving_error": self.saving_error,
            "warnings": [w._asdict() for w in self.warnings],
        }

    def __str__(self) -> str:
        lines = [f"Least {self.objective} per {self.unit}: {self.winner}"]
        if self.saving is not None and self.winner is not self.reference:
            change = f"{abs(self.saving):.1%} ± {self.saving_error:.1%}"
            way = "more" if self.saving < 0 else "less"
            lines += [f"Uses {change} {way} energy than {self.reference}"]
        failed = [c for c in self.candidates if c.message]
        ties = [c for c in self.candidates if c.tied]
        for heading, listed in (("Ties", ties), ("Front", self.front), ("Failures", failed)):
            lines += [f"{heading}:", *(f"  {c}" for c in listed[:12])] if listed else []
            lines += [f"  and {len(listed) - 12} more"] if len(listed) > 12 else []
        return "\n".join(lines + [f"Warning: {w.message}" for w in self.warnings])

"""The result of every measurement."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from . import _native

T = TypeVar("T")


class Caveat(NamedTuple):
    """A warning about a result."""

    code: str
    message: str


Work = tuple[float, str]


def checked_work(count: float, unit: str) -> Work:
    if not 0 <= float(count) <= 1e18:
        raise ValueError(f"a count of work is from 0 to 1e18, not {count}")
    if not isinstance(unit, str) or not 0 < len(unit.encode()) < 32:
        raise ValueError(f"the name of a unit is a text of 1 to 31 bytes, not {unit!r}")
    return float(count), unit


def work_fields(work: Work | None) -> dict[str, Any]:
    return {"work_count": work[0], "work_unit": work[1]} if work else {}


def _spelled(value: float | None, unit: str) -> str:
    return _native.quantity_describe(math.nan if value is None else value, unit)


@dataclass(frozen=True, kw_only=True)
class Energy:
    """All that the devices used, idle power included. `joules_error` is a 95% half-width."""

    joules: float | None = None
    joules_error: float | None = None
    dynamic_joules: float | None = None
    seconds: float | None = None
    mean_watts: float | None = None
    peak_watts: float | None = None
    idle_watts: float | None = None
    method: str | None = None
    coverage: float = 0.0  # the part of the time, 0 to 1, for which the sensor answered
    sample_count: int = 0
    warnings: tuple[Caveat, ...] = ()
    unit: str | None = None  # of work, where the figures are for one
    work_count: float | None = None
    work_unit: str | None = None
    board_joules: float | None = None  # above `joules` where other programs shared the board

    @property
    def joules_per_unit(self) -> float | None:
        return self._per_unit(self.joules)

    @property
    def joules_per_unit_error(self) -> float | None:
        return self._per_unit(self.joules_error)

    def _per_unit(self, value: float | None) -> float | None:
        return value / self.work_count if value is not None and self.work_count else None

    def per(self, count: float, unit: str = "unit") -> "Energy":
        """The share of one of `count` units of work, as in `per(4096, "token")`."""
        count = float(count)
        if not 0 < count < math.inf:
            raise ValueError(f"the number of units has to be over 0, not {count}")
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(Energy)}
        for key in ("joules", "joules_error", "dynamic_joules", "board_joules", "seconds"):
            values[key] = None if values[key] is None else values[key] / count
        values.update(unit=unit, work_count=None, work_unit=None)
        return Energy(**values)

    def as_dict(self) -> dict[str, Any]:
        """With the keys of the command's JSON."""
        return dataclasses.asdict(self) | {
            "joules_per_unit": self.joules_per_unit,
            "joules_per_unit_error": self.joules_per_unit_error,
            "warnings": [w._asdict() for w in self.warnings],
        }

    def __str__(self) -> str:
        text = "unknown energy" if self.joules is None else _spelled(self.joules, "J")
        if self.joules_error is not None:
            text += f" ± {_spelled(self.joules_error, 'J')}"
        if self.seconds is not None:
            text += f" in {_spelled(self.seconds, 's')}"
        if self.unit:
            text += f" per {self.unit}"
        if self.joules_per_unit is not None:
            text += f", {_spelled(self.joules_per_unit, 'J')} per {self.work_unit}"
        notes = [_spelled(self.mean_watts, "W"), self.method] if self.method else []
        notes += [w.code for w in self.warnings if w.code != self.method]
        return f"{text} ({', '.join(notes)})" if notes else text


def fields_of(values: dict[str, Any], *more: Caveat) -> dict[str, Any]:
    """An Energy's fields, from the extension's dictionary."""
    return values | {"warnings": (*(Caveat(*pair) for pair in values["warnings"]), *more)}


class _Key(Generic[T]):
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "HasEnergy | None", owner: type) -> T:
        value: Any = self if result is None else getattr(result.energy, self._name)
        return value  # type: ignore[no-any-return]


class HasEnergy:
    """Shows the keys of its `energy` as its own."""

    __slots__ = ()

    joules = _Key[float | None]()
    joules_error = _Key[float | None]()
    dynamic_joules = _Key[float | None]()
    board_joules = _Key[float | None]()
    seconds = _Key[float | None]()
    mean_watts = _Key[float | None]()
    peak_watts = _Key[float | None]()
    idle_watts = _Key[float | None]()
    method = _Key[str | None]()
    coverage = _Key[float]()
    sample_count = _Key[int]()
    work_count = _Key[float | None]()
    work_unit = _Key[str | None]()
    joules_per_unit = _Key[float | None]()
    joules_per_unit_error = _Key[float | None]()
    warnings = _Key[tuple[Caveat, ...]]()

    @property
    def energy(self) -> Energy:
        raise NotImplementedError

    def per(self, count: float, unit: str = "unit") -> Energy:
        """The share of one of `count` units of work, as in `per(4096, "token")`."""
        return self.energy.per(count, unit)

    def as_dict(self) -> dict[str, Any]:
        return self.energy.as_dict()

    def __str__(self) -> str:
        return str(self.energy)

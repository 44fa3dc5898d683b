"""The results file, which is whole after every change, and the table made from it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCALES = {"%": 100, "W": 1, "µs": 1e6, "s": 1, "MB": 1e-6, "x": 1}


@dataclass
class Row:
    """One line of the table. Values are fractions or SI; `unit` says how to show them."""

    what: str
    unit: str
    ours: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    peer: float | None = None
    peer_name: str = ""
    ours_error: float | None = None

    def show(self, value: float | None) -> str:
        if value is None:
            return "-"
        rounded = float(f"{value * SCALES[self.unit]:.3g}")
        return f"{rounded:g} {self.unit}"

    def target(self) -> tuple[str, str]:
        """The target, and whether it is met. An unknown value meets none."""
        ours = math.nan if self.ours is None else self.ours
        if self.at_most is not None:
            return f"<= {self.show(self.at_most)}", "yes" if ours <= self.at_most else "NO"
        if self.at_least is not None:
            return f">= {self.show(self.at_least)}", "yes" if ours >= self.at_least else "NO"
        return "", ""

    def cells(self) -> list[str]:
        target, met = self.target()
        ours = self.show(self.ours)
        if self.ours_error is not None:
            ours += f" ± {self.show(self.ours_error)}"
        peer = f"{self.show(self.peer)} {self.peer_name}" if self.peer_name else ""
        ratio = f"{self.ours / self.peer:.3g}" if self.ours is not None and self.peer else ""
        return [self.what, target, ours, peer, ratio, met]


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write(path: Path, document: dict[str, Any]) -> None:
    partial = path.with_name(path.name + ".part")
    partial.write_text(json.dumps(_without_nan(document), indent=1) + "\n")
    partial.replace(path)


def start(path: Path, quick: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, {"schema": 1, "quick": quick, "sections": {}})


def update(path: Path, section: str, values: dict[str, Any]) -> None:
    document = json.loads(path.read_text())
    document["sections"].setdefault(section, {}).update(values)
    _write(path, document)


def _merged_rows(sections: dict[str, Any]) -> list[Row]:
    """A peer's own section repeats the name of our row, and is shown in it."""
    rows: dict[str, dict[str, Any]] = {}
    for section in sections.values():
        for row in section.get("rows", []):
            known = {key: value for key, value in row.items() if value not in (None, "")}
            rows.setdefault(row["what"], {}).update(known)
    return [Row(**row) for row in rows.values()]


def table(path: Path) -> str:
    document = json.loads(path.read_text())
    cells = [["what", "target", "ours", "peer or baseline", "ours/peer", "met"]]
    cells += [row.cells() for row in _merged_rows(document["sections"])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    for name, section in document["sections"].items():
        if section["failure"]:
            lines.append(f"{name} is incomplete: {section['failure']}")
    if document["quick"]:
        lines.append("A quick run: too few trials to judge the targets by.")
    return "\n".join(lines)

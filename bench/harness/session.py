"""What a section is given: the programs under test, and a place for its results."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import results


@dataclass
class Session:
    name: str
    build: Path
    output: Path
    quick: bool
    gpu: int

    @property
    def gpuerg(self) -> str:
        return str(self.build / "bin" / "gpuerg")

    @property
    def reference_seconds(self) -> float:
        return 1.2 if self.quick else 5.0

    def program(self, name: str) -> str:
        return str(self.build / "bench" / name)

    def save(self, rows: Iterable[results.Row], **details: Any) -> None:
        """Replaces this section's rows, and the named details, in the results file."""
        results.update(self.output, self.name, {"rows": [asdict(row) for row in rows], **details})

"""Runs a program under `gpuerg profile`, and keeps what that leaves beside the results."""

import json
import lzma
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.session import Session

KEPT_BYTES = 12_000_000  # of all recordings together


def folder_of(session: Session) -> Path:
    folder = session.output.with_name(session.output.stem + "-profiles")
    folder.mkdir(exist_ok=True)
    return folder


def keep(recording: Path, path: Path) -> None:
    """Packs it there, while there is room."""
    path.unlink(missing_ok=True)
    if recording.exists():
        packed = lzma.compress(recording.read_bytes(), preset=1)
        used = sum(kept.stat().st_size for kept in path.parent.glob("*.db.xz"))
        if used + len(packed) <= KEPT_BYTES:
            path.write_bytes(packed)


class Profiled:
    """It has ended once this is made."""

    def __init__(
        self,
        session: Session,
        name: str,
        program: Sequence[str],
        options: Sequence[str] = (),
        keeps_recording: bool = True,
        remembers: bool = False,
    ) -> None:
        folder = folder_of(session)
        result, log = folder / f"{name}.json", folder / f"{name}.log"
        log.unlink(missing_ok=True)
        self._scratch = tempfile.TemporaryDirectory()
        self.recording = Path(self._scratch.name) / "run.db"
        command = [session.gpuerg, "profile", "--record", str(self.recording), "-o", str(result)]
        if "--counters" not in options:  # the sections that are about them ask for them
            command += ["--counters", "off"]
        if not remembers and any(option.startswith("--replay") for option in options):
            command.append("--replay-afresh")
        try:
            self.output = subprocess.run(
                [*command, *options, "--", *program],
                env=os.environ | {"GPUERG_INJECT_LOG": str(log)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            ).stdout
        finally:
            if keeps_recording:
                keep(self.recording, folder / f"{name}.db.xz")
        (folder / f"{name}.out").write_text(self.output)
        self.result: dict[str, Any] = json.loads(result.read_text())
        self.kernels: dict[str, Any] = {row["name"]: row for row in self.result["kernels"]}

    def summary(self) -> dict[str, Any]:
        keys = ("joules", "seconds", "closure", "unresolved_share", "replay", "idle", "warnings")
        return {key: self.result[key] for key in keys}

"""The README's example: what `advise --try` proves for examples/train.py, and an edit after it."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.results import Row
from harness.session import Session
from profiled import Profiled, folder_of, keep

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "train.py"
# A trial's change, or the heading of all that were kept, and then the saving.
SAVING = re.compile(r"^  (?:\w+ +(\w+) |Saves:).*?(-?[\d.]+)% ± ([\d.]+)%", re.MULTILINE)


def try_changes(session: Session, folder: Path) -> str:
    command = [
        session.gpuerg,
        "advise",
        "--try",
        "--keep",
        "runs",
        "--",
        sys.executable,
        "train.py",
    ]
    try:
        return subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, text=True)
    except subprocess.CalledProcessError as error:
        return f"{error}\n{error.output}"  # the edit can still be proved
    finally:
        for recording in sorted(folder.glob("runs/*.db")):
            keep(recording, folder_of(session) / f"try-{recording.name}.xz")


def run(session: Session) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.monotonic()
        (folder / "train.py").write_text(EXAMPLE.read_text())
        text = try_changes(session, folder)
        print(text, file=sys.stderr)
        rows = [Row("advise --try: time", "s", time.monotonic() - start)]
        for change, saving, error in SAVING.findall(text):
            what = f"advise --try: {change or 'all that were kept'}"
            rows.append(Row(what, "%", float(saving) / 100, ours_error=float(error) / 100))
        rows.append(Row("advise --try: proves a saving", "%", float("Saves:" in text), at_least=1))
        session.save(rows, text=text)

        (folder / "padded.py").write_text(EXAMPLE.read_text().replace("50257", "50304"))
        as_trials = ["--no-names", "--counters=off"]
        padded = Profiled(session, "padded", [sys.executable, f"{name}/padded.py"], as_trials)
        compare = [session.gpuerg, "compare", "runs/1-unchanged.db", str(padded.recording)]
        compared = subprocess.check_output(compare, cwd=folder, text=True)
        report = [session.gpuerg, "report", "--json", "runs/1-unchanged.db"]
        before = json.loads(subprocess.check_output(report, cwd=folder))
    step = before["steady_step"]
    promised = sum(
        each["saving_joules"] for each in before["findings"] if each["code"] == "unaligned_matmul"
    )
    saved = 1 - padded.result["steady_step"]["joules"] / step["joules"]
    peer = promised / step["repeats"] / step["joules"]
    rows.append(Row("a vocabulary of 50304", "%", saved, peer=peer, peer_name="promised"))
    session.save(rows, compared=compared, before=step, padded=padded.result["steady_step"])

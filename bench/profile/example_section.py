"""Records the graph decoder with counters, small enough for examples/."""

import contextlib
import sqlite3

import counted
from harness.results import Row
from harness.session import Session
from profiled import folder_of


def run(session: Session) -> None:
    profile = counted.sampled(session, counted.python("decode.py", "graph", "380", "wide"))
    target = folder_of(session) / "decoder.db"
    target.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(profile.recording)) as database:
        database.execute("VACUUM INTO ?", (str(target),))
    causes = profile.result["work"]["causes"]
    rows = [
        Row("example: size", "MB", target.stat().st_size, 1.2e6),
        Row(
            "example: work without a cause", "%", causes["unknown"] / profile.result["joules"], 0.05
        ),
    ]
    session.save(rows)

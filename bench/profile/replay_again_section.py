"""The decoder on the loops that replay_graph has left to be remembered."""

import sys

import replayed
from harness.results import Row
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    program = [sys.executable, *replayed.script("decode.py", "graph", "300")]
    again = Profiled(session, "graph-again", program, ["--replay-time", "3s"], remembers=True)
    replay, closure = again.result["replay"], again.result["closure"]
    rows = [
        Row("graph, second run: work's time that was remembered", "%", replay["remembered_share"]),
        Row("graph, second run: time in replays", "s", replay["seconds"]),
        Row("graph, second run: closure is off by", "%", closure and abs(closure - 1)),
    ]
    session.save(rows, profile=again.summary())

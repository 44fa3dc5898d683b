"""Replay of a decoder that runs as a CUDA graph, and then a run that remembers those loops."""

import json
import sys

import replayed
from harness.results import Row
from harness.session import Session
from profiled import Profiled


def run(session: Session) -> None:
    program = [sys.executable, *replayed.script("decode.py", "graph", "600")]
    rows = replayed.measure(session, "graph-replay", program)
    again = Profiled(session, "graph-again", program, ["--replay"], remembers=True)
    replay, closure = again.result["replay"], again.result["closure"]
    alone = json.loads(session.output.read_text())["sections"][session.name]["alone"]
    # Without this, a difference above may be the program's own.
    is_repeatable = json.loads(again.output.splitlines()[-1])["hash"] == alone["hash"]
    rows += [
        Row("graph, second run: output is bit-identical", "%", float(is_repeatable), at_least=1),
        Row("graph, second run: work's time that was remembered", "%", replay["remembered_share"]),
        Row("graph, second run: time in replays", "s", replay["seconds"]),
        Row("graph, second run: closure is off by", "%", closure and abs(closure - 1)),
    ]
    session.save(rows, second_profile=again.summary())

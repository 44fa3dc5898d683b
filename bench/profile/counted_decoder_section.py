"""A decoder in a CUDA graph, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    tokens = "400" if session.quick else "1500"
    graph, eager = (counted.python("decode.py", mode, tokens) for mode in ("graph", "eager"))
    counted.measure(session, graph, eager)

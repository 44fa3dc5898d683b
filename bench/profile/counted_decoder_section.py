"""A decoder in a CUDA graph, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    program = counted.python("decode.py", "graph", "800")
    counted.measure(session, program, counted.python("decode.py", "eager", "400"))

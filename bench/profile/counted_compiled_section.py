"""The decoder under `torch.compile`, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    program = counted.python("decode.py", "compiled", "800")
    counted.measure(session, program, counted.python("decode.py", "compiled", "400"))

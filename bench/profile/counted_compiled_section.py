"""The decoder under `torch.compile`, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    counted.measure(
        session, counted.python("decode.py", "compiled", "400" if session.quick else "1500")
    )

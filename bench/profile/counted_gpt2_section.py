"""GPT-2's training, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    program = counted.python("train.py", "gpt2", "60")
    counted.measure(session, program, counted.python("train.py", "gpt2", "30"))

"""ResNet-50's training, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    program = counted.python("train.py", "resnet", "100")
    counted.measure(session, program, counted.python("train.py", "resnet", "50"))

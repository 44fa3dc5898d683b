"""ResNet-50's training, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    counted.measure(session, counted.python("train.py", "resnet", "80" if session.quick else "200"))

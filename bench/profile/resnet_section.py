"""ResNet-50 with replay."""

import training
from harness.session import Session


def run(session: Session) -> None:
    training.measure_replay(session, "resnet")

"""A transformer's training in JAX, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    program = counted.python("jax_model.py", "40")
    counted.measure(session, program, counted.python("jax_model.py", "15"))

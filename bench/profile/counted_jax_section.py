"""A transformer's training in JAX, with counters and without, against replay."""

import counted
from harness.session import Session


def run(session: Session) -> None:
    counted.measure(session, counted.python("jax_model.py", "200" if session.quick else "600"))

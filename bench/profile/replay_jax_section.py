"""Replay of JAX with its defaults, which take three quarters of the GPU's memory in advance."""

import os
import sys
import tempfile

import replayed
from harness.session import Session


def run(session: Session) -> None:
    for name in ("XLA_PYTHON_CLIENT_PREALLOCATE", "XLA_PYTHON_CLIENT_MEM_FRACTION"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        program = [sys.executable, *replayed.script("train_jax.py", "100")]
        # XLA times its candidates once, and those launches are no part of the training.
        replayed.measure(session, "jax-replay", program, is_twin_first=True)

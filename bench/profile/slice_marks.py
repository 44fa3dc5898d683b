"""The program's side of slices.py."""

import contextlib
import time
from collections.abc import Iterator

import gpuerg
import torch

REST_SECONDS = 0.3  # on each side of the work, so that the sensor shows the GPU idle


@contextlib.contextmanager
def marked_slice(name: str) -> Iterator[None]:
    """The work is also a region of that name."""
    torch.cuda.synchronize()
    time.sleep(REST_SECONDS / 3)  # until the sensor has forgotten what came before
    start = time.monotonic()
    time.sleep(REST_SECONDS)
    with gpuerg.measure(name):
        yield
        torch.cuda.synchronize()
    time.sleep(REST_SECONDS)
    print("slice", name, start, time.monotonic(), flush=True)

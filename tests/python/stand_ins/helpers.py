"""What the tests' programs share."""

import contextlib
import os
import time
from pathlib import Path

IDLE_WATTS, WORK_WATTS = 120, 300


def work(seconds, gpu=0):
    """Loads a fake board, without CUDA, and waits."""
    start = time.monotonic()
    with Path(os.environ["FAKE_GPU_LOAD"]).open("a") as load:
        load.write(f"{gpu} {start} {start + seconds} {WORK_WATTS}\n")
    time.sleep(seconds)


def check_energy(result, busy_seconds, boards=1):
    """The rest of the region was idle."""
    truth = IDLE_WATTS * boards * result.seconds + WORK_WATTS * busy_seconds
    assert result.seconds >= 0.999 * busy_seconds, result
    assert abs(result.joules - truth) <= result.joules_error, (result, truth)


def codes(result):
    return [warning.code for warning in result.warnings]


def cuda_calls():
    log = Path(os.environ["FAKE_CUDA_LOG"])
    return log.read_text().split() if log.exists() else []


@contextlib.contextmanager
def raises(kind, cause):
    try:
        yield
    except kind as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")

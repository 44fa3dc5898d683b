"""`bench` on a simulated A100, whose sensor sees 25 ms of every 101, with work that beats with it.

It needs no GPU: the work only adds its load to the fake board, on the tests' simulated clock.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .results import Row
from .session import Session

TICK_SECONDS = 0.101
BOARD = f"name=NVIDIA A100-PCIE-40GB,capability=8.0,no_counter,no_samples,period={TICK_SECONDS}"
IDLE_WATTS, WORK_WATTS, BUSY_SHARE = 60, 180, 0.4
PERIODS = (0.1, 0.25, 0.5, 1, 1.01, 2)  # in ticks
UNSHIFTED_SECONDS = 2


def measure(period: float) -> dict[str, float]:
    gpuerg = importlib.import_module("gpuerg")

    def work() -> None:
        start = time.monotonic()
        with Path(os.environ["FAKE_GPU_LOAD"]).open("a") as load:
            load.write(f"0 {start} {start + BUSY_SHARE * period} {WORK_WATTS}\n")
        time.sleep(max(0, start + period - time.monotonic()))

    with gpuerg.measure() as region:
        for _ in range(round(UNSHIFTED_SECONDS / period)):
            work()
    found = gpuerg.bench(work)
    watts = IDLE_WATTS + BUSY_SHARE * WORK_WATTS
    return {
        "error": abs(found.joules / (watts * period) - 1),
        "interval": found.joules_error / found.joules,
        "seconds": found.measuring_seconds,
        "unshifted_error": abs(region.mean_watts / watts - 1),
    }


def run(session: Session) -> None:
    with tempfile.NamedTemporaryFile() as load:
        settings = {
            "FAKE_GPUS": f"{BOARD},idle={IDLE_WATTS},limit=250,noise=1",
            "FAKE_GPU_LOAD": load.name,
            "LD_LIBRARY_PATH": str(session.build / "tests" / "fakes" / "nvml"),
            "PYTHONPATH": f"{session.build / 'python'}:{Path(__file__).parent.parent}",
        }
        command = [
            str(session.build / "tests/fakes/clock/simulate"),
            sys.executable,
            "-m",
            __name__,
        ]
        trials = json.loads(subprocess.check_output(command, env=os.environ | settings))
    rows = [
        Row(
            f"bench on a partial sensor, period of {ticks} ticks: error",
            "%",
            trial["error"],
            0.03,
            peer=trial["unshifted_error"],
            peer_name="unshifted",
        )
        for ticks, trial in zip(PERIODS, trials, strict=True)
    ]
    session.save(rows, trials=trials)


if __name__ == "__main__":
    print(json.dumps([measure(ticks * TICK_SECONDS) for ticks in PERIODS]))

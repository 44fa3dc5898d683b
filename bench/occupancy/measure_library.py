"""Compares `gpuerg occupancy` on a large library with cuobjdump: kernels, time and memory."""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

TARGET_BYTES = 500e6
# From sm_90 on, cuobjdump counts the driver's reserve as a linked kernel's shared memory.
RESERVED_BYTES, FIRST_WITH_RESERVE = 1024, 90

Kernel = tuple[int, str, int, int]  # capability, symbol, registers, shared memory


def run(command: list[str], output: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of processor time, and the most resident bytes."""
    start = time.monotonic()
    with output.open("w") as stream:
        # With a GPU, gpuerg would show only the code for that one.
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        child = subprocess.Popen(command, stdout=stream, env=hidden)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def read_ours(path: Path) -> Counter[Kernel]:
    with path.open() as stream:
        return Counter(
            (int(r["architecture"][3:]), r["kernel"], int(r["registers"]), int(r["shared_bytes"]))
            for r in csv.DictReader(stream)
        )


def read_theirs(path: Path) -> Counter[Kernel]:
    kernels: Counter[Kernel] = Counter()
    capability = 0
    # A function that is no kernel has no constant bank 0, which holds the parameters.
    pattern = r"^arch = sm_(\d+)|^ Function (.+):\n +REG:(\d+) .*SHARED:(\d+) .*CONSTANT\[0\]"
    for architecture, name, registers, shared in re.findall(pattern, path.read_text(), re.M):
        if architecture:
            capability = int(architecture)
            continue
        has_reserve = capability >= FIRST_WITH_RESERVE and int(shared) >= RESERVED_BYTES
        kernels[capability, name, int(registers), int(shared) - has_reserve * RESERVED_BYTES] += 1
    return kernels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="gpuerg's build folder")
    parser.add_argument("library", metavar="LIBRARY")
    parser.add_argument("--cuobjdump", default="cuobjdump")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    gpuerg = str(options.build / "bin" / "gpuerg")
    commands = {
        "gpuerg": [gpuerg, "occupancy", "--format", "csv", options.library],
        "cuobjdump": [options.cuobjdump, "--dump-resource-usage", options.library],
    }
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            {name: run(command, Path(folder, name)) for name, command in commands.items()}
            for _ in range(options.rounds)
        ]
        ours, theirs = read_ours(Path(folder, "gpuerg")), read_theirs(Path(folder, "cuobjdump"))
    for kernel in list(ours - theirs)[:10]:
        print("only from gpuerg:", kernel)
    for kernel in list(theirs - ours)[:10]:
        print("only from cuobjdump:", kernel)
    counts = [sum(kernels.values()) for kernels in (ours, theirs, ours & theirs)]
    print("kernels: {} from gpuerg, {} from cuobjdump, {} alike".format(*counts))
    for index, (label, unit) in enumerate([("seconds", 1), ("processor seconds", 1), ("MB", 1e6)]):
        own, peer = (statistics.median(r[name][index] for r in rounds) / unit for name in commands)
        print(f"{label}: {own:.2f}, against cuobjdump's {peer:.2f}: {own / peer:.2f}x")
    print(f"targets: all alike, at most 1x the seconds, and under {TARGET_BYTES / 1e6:.0f} MB")
    return 0 if ours == theirs else 1


if __name__ == "__main__":
    sys.exit(main())

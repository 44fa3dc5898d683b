#!/usr/bin/env python3
"""Measures gpuerg against its targets and its peers, on an NVIDIA GPU. See README.md."""

import argparse
import contextlib
import importlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from harness import results
from harness.session import Session

# Seconds after which a section is stopped, in a full and in a quick run.
TIME_LIMITS = {
    "bursts": (135, 20),
    "kernels": (95, 35),
    "overhead": (20, 20),
    "monitor": (45, 25),
    "zeus": (45, 25),
    "training": (60, 40),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, such as build/dev")
    parser.add_argument("output", type=Path, help="the JSON file for the results")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(TIME_LIMITS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a smoke test, too short to judge by")
    parser.add_argument("--gpu", type=int, default=0, help="the GPU's index in nvidia-smi")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in TIME_LIMITS:
            parser.error(f"no section is named {name!r}; there are {', '.join(TIME_LIMITS)}")
    if not (arguments.build / "bench").is_dir():
        parser.error(f"{arguments.build} holds no benchmark programs; build the dev preset first")
    return arguments


def run_isolated(name: str, arguments: argparse.Namespace) -> str | None:
    """Runs a section in a process group of its own, and returns why it failed, if it did."""
    command = [sys.executable, __file__, arguments.build, arguments.output, name, "--in-process"]
    command += ["--gpu", str(arguments.gpu), *(["--quick"] if arguments.quick else [])]
    # In this order CUDA numbers the GPUs as NVML does.
    only_this_gpu = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": str(arguments.gpu)}
    limit = TIME_LIMITS[name][arguments.quick]
    process = subprocess.Popen(command, env=os.environ | only_this_gpu, start_new_session=True)
    try:
        status = process.wait(limit)
        return f"exit status {status}" if status else None
    except subprocess.TimeoutExpired:
        return f"stopped after {limit} s"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def main() -> int:
    arguments = parse_arguments()
    output = arguments.output
    if arguments.in_process:
        (name,) = arguments.sections
        session = Session(name, arguments.build.resolve(), output, arguments.quick, arguments.gpu)
        importlib.import_module(f"harness.{name}_section").run(session)
        return 0

    # As an exception, so that a section does not outlive this process.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    results.start(output, arguments.quick)
    failed = False
    for name in arguments.sections or TIME_LIMITS:
        start = time.monotonic()
        failure = run_isolated(name, arguments)
        seconds = time.monotonic() - start
        results.update(output, name, {"failure": failure, "section_seconds": seconds})
        print(f"{name}: {failure or 'done'} ({seconds:.0f} s)", file=sys.stderr, flush=True)
        failed |= failure is not None
    print(results.table(output))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

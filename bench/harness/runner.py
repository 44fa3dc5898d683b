"""A benchmark's command line. Each section is a process of its own, with a time limit."""

import argparse
import contextlib
import importlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from . import results
from .session import Session

TimeLimits = dict[str, tuple[int, int]]  # seconds, in a full and in a quick run


def parse_arguments(description: str, limits: TimeLimits) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("build", type=Path, help="the build folder, such as build/dev")
    parser.add_argument("output", type=Path, help="the JSON file for the results")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(limits)}")
    parser.add_argument("--quick", action="store_true", help="a smoke test, too short to judge by")
    parser.add_argument("--gpu", type=int, default=0, help="the GPU's index in nvidia-smi")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in limits:
            parser.error(f"no section is named {name!r}; there are {', '.join(limits)}")
    if not (arguments.build / "bench").is_dir():
        parser.error(f"{arguments.build} holds no benchmark programs; build the dev preset first")
    return arguments


def run_isolated(name: str, limit: int, arguments: argparse.Namespace) -> str | None:
    """Runs a section in a process group of its own, and returns why it failed, if it did."""
    command = [sys.executable, sys.argv[0], arguments.build, arguments.output, name, "--in-process"]
    command += ["--gpu", str(arguments.gpu), *(["--quick"] if arguments.quick else [])]
    # In this order CUDA numbers the GPUs as NVML does.
    only_this_gpu = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": str(arguments.gpu)}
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


def main(
    description: str,
    limits: TimeLimits,
    module: str,
    defaults: tuple[Sequence[str], Sequence[str]] | None = None,
) -> int:
    """`module` has {} for a section's name. `defaults` are those of a full and a quick run."""
    arguments = parse_arguments(description, limits)
    output = arguments.output
    if arguments.in_process:
        (name,) = arguments.sections
        session = Session(name, arguments.build.resolve(), output, arguments.quick, arguments.gpu)
        importlib.import_module(module.format(name)).run(session)
        return 0

    # As an exception, so that a section does not outlive this process.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    results.start(output, arguments.quick)
    failed = False
    for name in arguments.sections or (defaults[arguments.quick] if defaults else limits):
        start = time.monotonic()
        failure = run_isolated(name, limits[name][arguments.quick], arguments)
        seconds = time.monotonic() - start
        results.update(output, name, {"failure": failure, "section_seconds": seconds})
        print(f"{name}: {failure or 'done'} ({seconds:.0f} s)", file=sys.stderr, flush=True)
        failed |= failure is not None
    print(results.table(output))
    return int(failed)

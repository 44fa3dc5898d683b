"""`gpuerg bench` and Kernel Tuner on short and long kernels, each against its own reference."""

import json
import math
import subprocess
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from . import peers
from .looped_kernel import BLOCK, SOURCE, LoopedKernel
from .reference import Counter
from .results import Row
from .session import Session

DURATIONS = {"17 µs": 17e-6, "360 µs": 360e-6, "5 ms": 5e-3}
CASES = [(name, duration) for name in ("fma_chains", "copy_tiles") for duration in DURATIONS]
QUICK_CASES = [("fma_chains", "17 µs"), ("copy_tiles", "5 ms")]
BENCH_LIMIT_SECONDS = 15

Result = dict[str, Any]


def with_gpuerg(session: Session, kernel: LoopedKernel) -> Result:
    command = [session.gpuerg, "bench", str(SOURCE), "--json", "--kernel", kernel.name]
    command += ["--grid", str(kernel.grid), "--block", str(BLOCK)]
    command += ["--arg", f"f32[{kernel.floats}]=0", "--arg", f"f32[{kernel.floats}]=random"]
    command += ["--arg", f"i32={kernel.scalar}"]
    result: Result = json.loads(subprocess.check_output(command, timeout=BENCH_LIMIT_SECONDS))
    return result


def with_kernel_tuner(session: Session, kernel: LoopedKernel) -> Result:
    import kernel_tuner
    from kernel_tuner.observers.nvml import NVMLObserver

    (result,), _ = kernel_tuner.tune_kernel(
        kernel.name,
        SOURCE.read_text(),
        kernel.grid * BLOCK,
        kernel.host_arguments(),
        {"block_size_x": [BLOCK]},
        lang="CUPY",
        observers=[NVMLObserver(["nvml_energy", "nvml_power"], device=session.gpu)],
        quiet=True,
    )
    return {
        "version": kernel_tuner.__version__,
        "joules": float(result["nvml_energy"]),
        "mean_watts": float(result["nvml_power"]),
        "seconds": float(result["time"]) / 1e3,
        "measuring_seconds": float(result["benchmark_time"]) / 1e3,
    }


def attempt(
    tool: Callable[[Session, LoopedKernel], Result], session: Session, kernel: LoopedKernel
) -> Result:
    """One tool's failure must not lose the other's result."""
    start = time.monotonic()
    try:
        return tool(session, kernel) | {"wall_seconds": time.monotonic() - start}
    except Exception as error:
        traceback.print_exc(limit=-3)
        return {"failure": repr(error)}


def rows(cases: list[Result]) -> Iterator[Row]:
    for case in cases:
        results = case["gpuerg"], case["kernel_tuner"]
        joules = [math.nan if r.get("joules") is None else r["joules"] for r in results]
        ours, peer = (abs(value / case["reference_joules"] - 1) for value in joules)
        yield Row(
            f"bench {case['what']}: error", "%", ours, 0.02, peer=peer, peer_name="Kernel Tuner"
        )
        ours, peer = (r.get("measuring_seconds", math.nan) for r in results)
        yield Row(
            f"bench {case['what']}: time", "s", ours, 0.5, peer=peer, peer_name="Kernel Tuner"
        )
        yield Row(f"bench {case['what']}: warm-up", "s", results[0].get("warmup_seconds", math.nan))


def run(session: Session) -> None:
    peers.confine()
    counter = Counter(session.gpu)
    cases: list[Result] = []
    for name, duration in QUICK_CASES if session.quick else CASES:
        kernel = LoopedKernel(name, DURATIONS[duration])
        reference = counter.reference(*kernel.loop(session.reference_seconds))
        cases.append(
            {
                "what": f"{name} {duration}",
                "grid": kernel.grid,
                "scalar": kernel.scalar,
                "reference": asdict(reference),
                "reference_seconds": reference.launch_seconds,
                "reference_joules": reference.launch_joules,
                "gpuerg": attempt(with_gpuerg, session, kernel),
                "kernel_tuner": attempt(with_kernel_tuner, session, kernel),
            }
        )
        session.save(rows(cases), cases=cases)
    if any("failure" in case[tool] for case in cases for tool in ("gpuerg", "kernel_tuner")):
        raise SystemExit("kernels: a tool failed on some of them")

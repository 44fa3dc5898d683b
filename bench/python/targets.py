#!/usr/bin/env python3
"""Measures the Python package against its targets, on a machine with one NVIDIA GPU.

PYTHONPATH=build/dev/python python bench/python/targets.py results.json [SECTION...]
"""

import functools
import itertools
import os
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import gpuerg

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness import results, turns
from harness.reference import Counter
from harness.results import Row
from harness.training_section import transformer_step

# Seconds after which a section is stopped.
TIME_LIMITS = {"region": 5, "slowdown": 70, "torch": 45, "cupy": 12, "jax": 20, "tune": 120}
PARTS_PER_STEP = 2
SETTLING_ROUNDS, ROUNDS = 8, 24
ELEMENTS = 1 << 28
LOOP_SECONDS = 3
# A candidate that a short loop finds this far above the best gets no long one.
SCREENING_SECONDS, HOPELESS = 0.6, 1.15

Save = Callable[..., None]


def region(save: Save) -> None:
    def empty() -> None:
        with gpuerg.measure("empty"):
            pass

    seconds = statistics.median(timeit.repeat(empty, number=2000, repeat=25)) / 2000
    save(Row("host region", "µs", seconds, 3e-6))


def compare(name: str, call: Callable[[], object], wait: Callable[[], object], save: Save) -> None:
    """bench() and measure() beside the raw counter, which is read during the same region."""
    benchmark = gpuerg.bench(call, max_seconds=1, warmup_seconds=0.3)
    launches = round(1.2 / (benchmark.seconds or 1))
    measured = gpuerg.measure(name)

    def work() -> tuple[float, float]:
        with measured:
            start = time.monotonic()
            for _ in range(launches):
                call()
        wait()
        return start, time.monotonic()

    truth = Counter(0).reference(work, launches).launch_joules
    for what, result in (("bench", benchmark), ("measure", measured.per(launches, "call"))):
        print(f"{name} {what}: {result}; reference {truth:.4g} J", file=sys.stderr)
        save(Row(f"{name}: error of {what}", "%", result.joules and result.joules / truth - 1))


def training_steps(kept: list[gpuerg.Measurement]) -> turns.Steps:
    """A step of about 50 ms, plain and measured."""
    part = transformer_step()
    part()

    def plain() -> None:
        for _ in range(PARTS_PER_STEP):
            part()

    def measured() -> None:
        with gpuerg.measure("step") as measurement:
            plain()
        kept.append(measurement)

    return {"plain": plain, "measured": measured}


def slowdown(save: Save) -> None:
    """Two processes swap roles half way, so that a difference between them cancels."""
    import torch._dynamo  # noqa: F401 (each player's optimiser would import it)

    halves = []
    with turns.players([lambda: training_steps([])] * 2) as (first, second):
        for watched, other in ((first, second), (second, first)):
            pair = [(watched, "measured"), (other, "plain")]
            # Until one's sampler has started, and the other's has gone to sleep.
            turns.rounds(pair, SETTLING_ROUNDS)
            halves.append(turns.rounds(pair, ROUNDS))
    ratios = [[measured / plain - 1 for measured, plain in half] for half in halves]
    mean, error = turns.mean_with_error([(a + b) / 2 for a, b in zip(*ratios, strict=True)])
    print(halves, file=sys.stderr)
    save(
        Row("training step", "s", statistics.fmean(plain for _, plain in halves[0])),
        Row("slowdown with every step measured", "%", mean, 0.005, ours_error=error),
    )


def steps_add_up(save: Save) -> None:
    kept: list[gpuerg.Measurement] = []
    step = training_steps(kept)["measured"]
    step()
    kept.clear()
    with gpuerg.Monitor() as whole:
        for _ in range(100):
            step()
    added = sum(each.joules or 0 for each in kept)
    miss = whole.joules and abs(added / whole.joules - 1)
    save(Row("steps against the whole run", "%", miss, 0.01))


def torch(save: Save) -> None:
    import torch

    steps_add_up(save)
    matrix = torch.randn(4096, 4096, device="cuda")
    compare("PyTorch", lambda: matrix @ matrix, torch.cuda.synchronize, save)

    from doubling_kernel import doubler

    source = torch.randn(ELEMENTS, device="cuda")
    compare("Triton", doubler(source, torch.empty_like(source)), torch.cuda.synchronize, save)


def cupy(save: Save) -> None:
    import cupy

    source, target = cupy.ones(ELEMENTS, "float32"), cupy.empty(ELEMENTS, "float32")
    with cupy.cuda.Stream() as stream:
        compare("CuPy", lambda: cupy.add(source, source, out=target), stream.synchronize, save)


def jax(save: Save) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    source = jax.numpy.ones(ELEMENTS)
    sum_of_sines = jax.jit(lambda x: jax.numpy.sin(x).sum())
    # A region waits for JAX by itself.
    compare("JAX", lambda: sum_of_sines(source), lambda: None, save)


def loop_joules(call: Callable[[], object], wait: Callable[[], object], launches: int) -> float:
    """Of one call, by the raw counter. The loops follow each other, so the board stays warm."""

    def work() -> tuple[float, float]:
        start = time.monotonic()
        for _ in range(launches):
            call()
        wait()
        return start, time.monotonic()

    return Counter(0).reference(work, launches).launch_joules


def tune(save: Save) -> None:
    """Twelve Triton products of 4096³ in bf16, compiled beforehand, against loops of each."""
    import torch
    from product_kernel import autotuned_choice, compile_all, product

    a, b = torch.randn(2, 4096, 4096, device="cuda", dtype=torch.bfloat16)
    call = functools.partial(product, a, b)
    values = {"rows": [64, 128], "columns": [64, 128, 256], "warps": [4, 8]}
    settings = [
        dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())
    ]
    compile_all(a, b, settings)
    found = gpuerg.tune(call, values)
    print(found, file=sys.stderr)
    save(Row("tune: 12 candidates", "s", found.wall_seconds, 15), found=found.as_dict())
    settings = [each.parameters for each in found.candidates if each.outcome == "valid"]
    chosen = settings.index(autotuned_choice(a, b, settings, gpuerg.do_bench))
    winner = settings.index(found.winner.parameters)

    def loop(index: int, seconds: float) -> float:
        candidate = functools.partial(call, **settings[index])
        candidate()
        torch.cuda.synchronize()
        start = time.monotonic()
        for _ in range(20):
            candidate()
        torch.cuda.synchronize()
        launches = round(20 * seconds / (time.monotonic() - start))
        return loop_joules(candidate, torch.cuda.synchronize, launches)

    screened = [loop(index, SCREENING_SECONDS) for index in range(len(settings))]
    save(settings=settings, winner=winner, chosen=chosen, screened=screened)
    truth = {
        index: loop(index, LOOP_SECONDS)
        for index, joules in enumerate(screened)
        if joules < HOPELESS * min(screened) or index in (winner, chosen)
    }
    best = min(truth.values())
    save(
        Row("tune: winner above the best", "%", truth[winner] / best - 1, 0.02),
        Row("do_bench: choice above the best", "%", truth[chosen] / best - 1),
        loops=truth,
    )


def run_section(output: Path, name: str) -> None:
    rows: list[Row] = []

    def save(*more: Row, **details: object) -> None:
        rows.extend(more)
        results.update(output, name, {"rows": [asdict(row) for row in rows], **details})

    sections = (region, slowdown, torch, cupy, jax, tune)
    {section.__name__: section for section in sections}[name](save)


def main() -> int:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {*TIME_LIMITS, "--in-process"}:
        sys.exit(f"{__doc__}The sections are {', '.join(TIME_LIMITS)}.")
    output, names = Path(sys.argv[1]), sys.argv[2:]
    if "--in-process" in names:
        run_section(output, names[0])
        return 0
    results.start(output, quick=False)
    failed = False
    for name in names or TIME_LIMITS:
        # A process each, so that one framework is running at a time.
        command = [sys.executable, __file__, str(output), name, "--in-process"]
        try:
            subprocess.run(command, timeout=TIME_LIMITS[name], check=True)
            failure = None
        except subprocess.SubprocessError as error:
            failure, failed = str(error), True
        results.update(output, name, {"failure": failure})
    print(results.table(output))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

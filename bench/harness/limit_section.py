"""Benchmarks of work that reaches the power limit, from idle and from hot, against a long loop."""

import importlib
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import cupy
import torch

from .looped_kernel import BLOCK, COPY_FLOATS, SOURCE, random_floats
from .reference import Counter, tick_aligned_watts
from .results import Row
from .session import Session

LEAD_SECONDS = 2  # for the limiter to act
LOOP_SECONDS = 3
REST_SECONDS = 2.5
COMMAND_LIMIT_SECONDS = 40
STREAM_ITERATIONS = 64
STREAM_TILE = 8  # floats for each thread

Result = dict[str, Any]
KEPT = ("joules", "joules_error", "seconds", "mean_watts", "warmup_seconds", "measuring_seconds")


@dataclass
class Case:
    what: str
    launch: Callable[[], object]
    bench: Callable[[], Result]


def loop(launch: Callable[[], object], launches: int) -> tuple[float, float]:
    start = time.monotonic()
    for _ in range(launches):
        launch()
    torch.cuda.synchronize()
    return start, time.monotonic()


def sustained(counter: Counter, launch: Callable[[], object]) -> Result:
    """Its polls begin with the lead, and so show the limiter at work."""
    loop(launch, 3)
    start, end = loop(launch, 50)
    per_second = 50 / (end - start)
    launches = math.ceil(LOOP_SECONDS * per_second)

    def work() -> tuple[float, float]:
        loop(launch, math.ceil(LEAD_SECONDS * per_second))
        return loop(launch, launches)

    polls, start, end = counter.poll_during(work)
    watts, seconds = tick_aligned_watts(polls, start, end), (end - start) / launches
    return {"joules": watts * seconds, "mean_watts": watts, "seconds": seconds, "polls": polls}


def python_cases(session: Session) -> Iterator[Case]:
    sys.path.insert(0, str(session.build / "python"))
    gpuerg = importlib.import_module("gpuerg")
    a, b, x = (
        torch.randn(rows, 4096, device="cuda", dtype=torch.bfloat16) for rows in (4096, 4096, 16384)
    )

    def case(what: str, launch: Callable[[], object]) -> Case:
        def bench() -> Result:
            found = asdict(gpuerg.bench(launch))
            return {key: found[key] for key in KEPT}

        return Case(f"Python, {what}", launch, bench)

    yield case("4096³ bf16 product", lambda: a @ b)
    yield case("layer_norm", lambda: torch.nn.functional.layer_norm(x, (4096,)))


def stream_command(session: Session, verb: str, *options: str) -> Result:
    command = [session.gpuerg, verb, str(SOURCE), "--json", "--kernel", "fma_stream", *options]
    command += ["--arg", f"f32[{COPY_FLOATS}]=random", "--arg", f"i32={STREAM_ITERATIONS}"]
    result: Result = json.loads(subprocess.check_output(command, timeout=COMMAND_LIMIT_SECONDS))
    return result


def command_case(session: Session) -> Case:
    kernel = cupy.RawKernel(SOURCE.read_text(), "fma_stream")
    source = cupy.asarray(random_floats(COPY_FLOATS))
    arguments = (cupy.zeros_like(source), source, cupy.int32(STREAM_ITERATIONS))
    grid = COPY_FLOATS // (BLOCK * STREAM_TILE)
    options = ["--grid", str(grid), "--block", str(BLOCK), "--arg", f"f32[{COPY_FLOATS}]=0"]
    return Case(
        "command, fma_stream",
        lambda: kernel((grid,), (BLOCK,), arguments),
        lambda: stream_command(session, "bench", *options),
    )


def tuned(session: Session) -> Result:
    """The figure of the reference configuration, which is always among the finalists."""
    options = ["-p", f"BLOCK={BLOCK},{2 * BLOCK}", "--block", "BLOCK", "--size", str(COPY_FLOATS)]
    options += ["--tile", f"BLOCK*{STREAM_TILE}", "--out", f"f32[{COPY_FLOATS}]"]
    found = stream_command(session, "tune", *options)
    result: Result = found["reference"] | {"wall_seconds": found["wall_seconds"]}
    return result


def rows(trials: dict[str, Result]) -> Iterator[Row]:
    for what, trial in trials.items():
        truth = trial["reference"]["joules"]
        yield Row(f"limit, {what}: power of the long loop", "W", trial["reference"]["mean_watts"])
        for state, results in trial["results"].items():
            worst = max(abs(result["joules"] / truth - 1) for result in results)
            yield Row(f"limit, {what}, {state}: worst error", "%", worst, 0.02)
        benchmarks = trial["results"]["from idle"] + trial["results"]["from hot"]
        longest = max(each["warmup_seconds"] + each["measuring_seconds"] for each in benchmarks)
        yield Row(f"limit, {what}: longest time", "s", longest)


def run(session: Session) -> None:
    counter = Counter(session.gpu)
    trials: dict[str, Result] = {}
    for case in (*python_cases(session), command_case(session)):
        reference = sustained(counter, case.launch)
        results: dict[str, list[Result]] = {"from hot": [], "from idle": []}
        for _ in range(1 if session.quick else 2):
            results["from hot"].append(case.bench())
            time.sleep(REST_SECONDS)
            results["from idle"].append(case.bench())
        trials[case.what] = {"reference": reference, "results": results}
        session.save(rows(trials), trials=trials)
    results["in tune"] = [tuned(session)]
    session.save(rows(trials), trials=trials)

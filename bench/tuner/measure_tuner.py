#!/usr/bin/env python3
"""Holds `gpuerg tune` against an exhaustive measurement and Kernel Tuner. See README.md."""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import peers, results
from harness.reference import SETTLING_SECONDS, Counter, tick_aligned_watts
from harness.results import Row
from tuner_example import FOLDER, Example, Launcher, Result

EXAMPLES = ("matmul", "stencil")
PARTS = ("search", "exhaustive", "kernel_tuner")
SEARCH_LIMIT_SECONDS = 90
SWEEP_SECONDS = 0.5
SWEEP_SETTLING_SECONDS = 0.1
# Loops that share one fit of the counter's clock, and are saved together.
CHUNK = 10


def rows(name: str, found: Result) -> Iterator[Row]:
    search = found.get("search")
    if not search:
        return
    count, ours = search["configuration_count"], found["search_seconds"]
    yield Row(f"{name}: search of {len(search['configurations'])} configurations", "s", ours)
    best = {entry["index"]: entry["joules"] for entry in found.get("best", [])}
    if len(best) > 1 and search["winner"]["index"] in best:
        winner = best[search["winner"]["index"]]
        yield Row(f"{name}: winner above the best", "%", winner / min(best.values()) - 1, 0.02)
        error = abs(search["winner"]["joules"] / winner - 1)
        yield Row(f"{name}: error of the winner's energy", "%", error)
    if sample := found.get("kernel_tuner"):
        for what, key in (("measuring", "measuring_seconds"), ("with compiling", "total_seconds")):
            peer = count * statistics.mean(entry[key] for entry in sample)
            label = f"{name}: sooner than Kernel Tuner ({what}, from {len(sample)} of {count})"
            yield Row(label, "x", peer / ours, at_least=15)


class Trial:
    """One example's parts. Each saves what it has as it goes."""

    def __init__(self, name: str, arguments: argparse.Namespace) -> None:
        self.example = Example(name, arguments.folder.resolve())
        self.arguments = arguments
        self.quick: bool = arguments.quick
        self.found: Result = json.loads(arguments.output.read_text())["sections"].get(name, {})
        self.save(failure=None)

    def save(self, **values: object) -> None:
        self.found.update(values)
        self.found["rows"] = [asdict(row) for row in rows(self.example.name, self.found)]
        results.update(self.arguments.output, self.example.name, self.found)

    def valid(self) -> list[Result]:
        return [c for c in self.found["search"]["configurations"] if c["outcome"] == "valid"]

    def search(self) -> None:
        command = [self.arguments.build / "bin" / "gpuerg", "tune", self.example.source, "--json"]
        command += [f"@{self.example.options}"]
        command += ["--shard", "0/7", "--finalists", "1"] if self.quick else []
        start = time.monotonic()
        done = subprocess.run(command, stdout=subprocess.PIPE, timeout=SEARCH_LIMIT_SECONDS)
        seconds, result = time.monotonic() - start, json.loads(done.stdout or "null")
        if done.returncode:
            self.save(failed_search=result)
            done.check_returncode()
        self.save(search=result, search_seconds=seconds)
        print(f"{seconds:.1f} s", result["outcomes"], result["stage_seconds"], file=sys.stderr)

    def _measure(self, launcher: Launcher, chunk: list[Result], seconds: float) -> list[Result]:
        kernels = [launcher.load(configuration) for configuration in chunk]
        counts = [math.ceil(seconds / configuration["seconds"]) for configuration in chunk]
        spans: list[tuple[float, float]] = []

        def work() -> tuple[float, float]:
            spans.extend(map(launcher.loop, kernels, counts))
            return spans[0][0], spans[-1][1]

        polls, _, _ = Counter(self.arguments.gpu).poll_during(work)
        settling = SETTLING_SECONDS if seconds > 1 else SWEEP_SETTLING_SECONDS
        measured = []
        for configuration, launches, (start, end) in zip(chunk, counts, spans, strict=True):
            watts = tick_aligned_watts(polls, start + settling, end)
            each = (end - start) / launches
            figures = {"seconds": each, "watts": watts, "joules": watts * each}
            measured.append({key: configuration[key] for key in ("index", "parameters")} | figures)
        return measured

    def exhaustive(self) -> None:
        launcher = Launcher(self.arguments.build, self.example)
        valid = self.valid()[: 2 if self.quick else None]
        sweep: list[Result] = []
        for first in range(0, len(valid), CHUNK):
            sweep += self._measure(launcher, valid[first : first + CHUNK], SWEEP_SECONDS)
            self.save(sweep=sweep)
        leaders = sorted(sweep, key=lambda entry: entry["joules"])[: 1 if self.quick else 10]
        indices = {entry["index"] for entry in (*leaders, self.found["search"]["winner"])}
        finalists = [entry for entry in self.valid() if entry["index"] in indices]
        self.save(best=self._measure(launcher, finalists, SWEEP_SECONDS if self.quick else 5))

    def kernel_tuner(self) -> None:
        peers.confine()
        import kernel_tuner
        from kernel_tuner.observers.nvml import NVMLObserver

        size = tuple(int(side) for side in self.example.values_of("size")[0].split(","))
        arguments = self.example.host_arguments()
        sample: list[Result] = []
        for configuration in random.Random(0).sample(self.valid(), 1 if self.quick else 10):
            x, y, _ = configuration["block"]
            values = {"block_size_x": x, "block_size_y": y} | configuration["parameters"]
            (result,), _ = kernel_tuner.tune_kernel(
                self.example.name,
                self.example.source.read_text(),
                size,
                arguments,
                {name: [value] for name, value in values.items()},
                grid_div_x=["BLOCK_X", "TILE_X"],
                grid_div_y=["BLOCK_Y", "TILE_Y"],
                lang="CUPY",
                observers=[NVMLObserver(["nvml_energy", "nvml_power"], device=self.arguments.gpu)],
                quiet=True,
            )
            measuring = float(result["benchmark_time"]) / 1e3
            sample.append(
                {
                    "index": configuration["index"],
                    "joules": float(result["nvml_energy"]),
                    "seconds": float(result["time"]) / 1e3,
                    "measuring_seconds": measuring,
                    "total_seconds": measuring + float(result["compile_time"]) / 1e3,
                }
            )
            self.save(kernel_tuner=sample)

    def attempt(self, part: str) -> bool:
        """One part's failure must not lose the others."""
        print(f"{self.example.name}: {part}", file=sys.stderr, flush=True)
        try:
            getattr(self, part)()
        except Exception as error:
            traceback.print_exc(limit=-4)
            self.save(failure=f"{part}: {error!r}")
            return False
        return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, such as build/dev")
    parser.add_argument("output", type=Path, help="the JSON file for the results")
    parser.add_argument("--example", action="append", choices=EXAMPLES, help="all by default")
    parser.add_argument("--part", action="append", choices=PARTS, help="all by default")
    parser.add_argument("--quick", action="store_true", help="a smoke test, too short to judge by")
    parser.add_argument("--gpu", type=int, default=0, help="the GPU's index in nvidia-smi")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="of the examples")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    parts = arguments.part or PARTS
    output = arguments.output
    if not output.exists() or json.loads(output.read_text())["quick"] != arguments.quick:
        results.start(output, arguments.quick)
    trials = [Trial(name, arguments) for name in arguments.example or EXAMPLES]
    os.environ.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES=str(arguments.gpu))
    with tempfile.TemporaryDirectory() as cold:
        for cache in ("XDG_CACHE_HOME", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"):
            os.environ[cache] = f"{cold}/{cache}"
        # The searches go first, while this process does not use the GPU.
        passed = [
            trial.attempt(part)
            for part in PARTS
            for trial in trials
            if part in parts or (part == "search" and "search" not in trial.found)
        ]
    print(results.table(output))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())

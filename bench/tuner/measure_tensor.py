#!/usr/bin/env python3
"""Tunes examples/tune/tensor.t1.json into T4, and checks the winner. See README.md."""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy
from harness import peers
from harness.reference import Counter, tick_aligned_watts
from tuner_example import FOLDER, Example, Launcher, Result

SIDE = 4096
LOOP_SECONDS, SETTLING_SECONDS = 4, 2


def widen(bfloats: Any) -> Any:
    return (bfloats.astype(numpy.uint32) << 16).view(numpy.float32).reshape(SIDE, SIDE)


class Tensor(Example):
    def __init__(self) -> None:
        super().__init__("tensor")
        random = numpy.random.default_rng(0)
        self.a, self.b = (
            (random.random(SIDE**2, dtype=numpy.float32).view(numpy.uint32) >> 16).astype("u2")
            for _ in range(2)
        )
        self.constants = {"scales": random.random(256, dtype=numpy.float32)}

    def host_arguments(self) -> list[Any]:
        return [numpy.zeros_like(self.a), self.a, self.b, numpy.int32(SIDE)]

    def build(self, parameters: Result) -> tuple[str | None, Result]:
        macros = dict(parameters)
        tiles = f"{macros.pop('TILES_X')}, {macros.pop('TILES_Y')}"
        return f"scaled_product<__nv_bfloat16, {tiles}>", macros


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, such as build/dev")
    parser.add_argument("output", type=Path, help="the T4 file to write")
    arguments = parser.parse_args()
    problem = FOLDER / "tensor.t1.json"
    command = [arguments.build / "bin" / "gpuerg", "tune", problem, "--format", "t4"]
    subprocess.run([*command, "-o", arguments.output], check=True)
    t4 = json.loads(arguments.output.read_text())
    correct = sum(result["correctness"] for result in t4["results"])
    winner = next(r for r in t4["results"] if r["configuration"] == t4["metadata"]["winner"])
    milliseconds, joules = (each["value"] for each in winner["measurements"])
    print(f"{correct} of {len(t4['results'])} are correct; {winner['configuration']} wins")

    example = Tensor()
    launcher = Launcher(arguments.build, example)
    loaded = launcher.load(winner | {"parameters": winner["configuration"]})
    right = widen(example.a) @ widen(example.b) * numpy.tile(example.constants["scales"], 16)
    worst = numpy.abs(widen(launcher.read(0, example.a)) / right - 1).max()
    print(f"against NumPy, its worst element is off by {worst:.2%}; bf16 rounds by up to 0.39%")

    spans: list[tuple[float, float]] = []
    counts = [math.ceil(1e3 * s / milliseconds) for s in (SETTLING_SECONDS, LOOP_SECONDS)]

    def work() -> tuple[float, float]:
        spans.extend(launcher.loop(loaded, count) for count in counts)
        return spans[1]

    polls, _, _ = Counter(0).poll_during(work)
    start, end = spans[1]
    watts = tick_aligned_watts(polls, start, end)
    sustained = watts * (end - start) / counts[1]
    print(f"{joules:.4f} J in T4, and {sustained:.4f} J at {watts:.0f} W in a long loop")

    peers.confine()
    import jsonschema
    from kernel_tuner import file_utils

    jsonschema.validate(json.loads(problem.read_text()), file_utils.input_file_schema()[1])
    jsonschema.validate(t4, file_utils.output_file_schema("results")[1])
    print("the problem passes T1's schema, and the results T4's")


if __name__ == "__main__":
    main()

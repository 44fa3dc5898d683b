#!/usr/bin/env python3
"""Holds the guided search against random search, on known spaces. See README.md."""

import argparse
import gzip
import itertools
import json
import math
import random
import statistics
import subprocess
from array import array
from pathlib import Path

# Each configuration's values, and its score: NaN where it fails.
Space = dict[tuple[float | str, ...], float]

SIMULATED = {
    "block_x": (8, 16, 32, 64, 128),
    "block_y": (1, 2, 4, 8, 16),
    "tile_x": (1, 2, 3, 4, 8),
    "tile_y": (1, 2, 3, 4, 8),
    "depth": (4, 8, 16, 32, 64),
    "unroll": (1, 2, 4, 8),
    "vector": (1, 4),
    "padded": (0, 1),
    "buffers": (1, 2),
}


def simulated_joules(c: dict[str, int]) -> float:
    """A tiled matrix product, with the cliffs of occupancy, spills and waves."""
    threads = c["block_x"] * c["block_y"]
    columns, rows = c["block_x"] * c["tile_x"], c["block_y"] * c["tile_y"]
    outputs = c["tile_x"] * c["tile_y"]
    registers = 20 + outputs + (c["tile_x"] + c["tile_y"]) * (c["unroll"] + c["buffers"])
    shared = 4 * c["depth"] * (rows + columns + c["padded"]) * c["buffers"]
    warps = math.ceil(threads / 32)
    blocks = min(32, 64 // warps, 2048 // (warps * min(registers, 128)), 228_000 // (shared + 1024))
    if threads > 1024 or shared > 49152 or blocks == 0:
        return math.nan
    width = math.gcd(c["vector"], c["tile_x"])
    conflicts = 1 if c["padded"] or c["depth"] < 16 else 1.6
    local_loads = (c["tile_x"] / width + c["tile_y"] * conflicts) / outputs
    far_loads = (1 / rows + 1 / columns) * (1.5 if c["block_x"] < 32 else 1)
    overhead = 2 / (min(c["unroll"], c["depth"]) * outputs) + max(0, registers - 128) / 40
    issue = (1 + local_loads + overhead) * 32 * warps / threads
    hidden = 1 - math.exp(-blocks * warps * math.sqrt(outputs * c["unroll"]) / 40)
    barriers = 1 + 3 / (c["depth"] * c["buffers"] * math.sqrt(blocks))
    waves = math.ceil(4096 / rows) * math.ceil(4096 / columns) / (132 * blocks)
    seconds = math.hypot(issue, 30 * far_loads) * barriers / hidden * math.ceil(waves) / waves
    return 0.5 * seconds + 0.6 * (1 + overhead) + 0.5 * local_loads + 20 * far_loads


def simulate() -> Space:
    """100,000 configurations. Each is off by its own 1%, which no model can foresee."""
    whim = random.Random(0)
    return {
        values: simulated_joules(dict(zip(SIMULATED, values, strict=True))) * whim.gauss(1, 0.01)
        for values in itertools.product(*SIMULATED.values())
    }


def read_t4(path: Path) -> Space:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        results = json.load(file)["results"]
    space: Space = {}
    for result in results:
        measured = {each["name"]: each["value"] for each in result["measurements"]}
        score = measured.get(result["objectives"][0], math.nan)
        is_valid = result["invalidity"] == "correct" and isinstance(score, int | float)
        space[tuple(result["configuration"].values())] = score if is_valid else math.nan
    return space


def compare(space: Space, arguments: argparse.Namespace) -> str:
    ranks = [{v: i for i, v in enumerate(sorted(set(c)))} for c in zip(*space, strict=True)]
    levels = array("H", (r[v] for values in space for r, v in zip(ranks, values, strict=True)))
    scores = array("d", space.values())
    best = min(score for score in scores if not math.isnan(score))

    def excess(tried: list[int]) -> float:
        valid = [scores[index] for index in tried if not math.isnan(scores[index])]
        return min(valid, default=math.inf) / best - 1

    def guided(seed: int) -> list[int]:
        numbers = (len(space), len(ranks), arguments.trials, arguments.ahead, seed)
        command = [arguments.build / "tests" / "bin" / "replay_search", *map(str, numbers)]
        data = levels.tobytes() + scores.tobytes()
        return [int(line) for line in subprocess.check_output(command, input=data).split()]

    everything = range(len(space))
    ours = [excess(guided(seed)) for seed in range(arguments.repeats)]
    draws = (random.Random(seed).sample(everything, arguments.trials) for seed in range(101))
    chance = statistics.median(map(excess, draws))
    close = f"{sum(each <= 0.03 for each in ours)} of {len(ours)}"
    return (
        f"{len(space)} | {statistics.median(ours):.1%} | {max(ours):.1%} | {close} | {chance:.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, such as build/dev")
    parser.add_argument("recorded", type=Path, nargs="*", help="T4 results of whole spaces")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--ahead", type=int, default=15, help="choices that await their results")
    parser.add_argument("--repeats", type=int, default=10, help="searches, each with its own seed")
    arguments = parser.parse_args()
    print(
        "| space | configurations | above the best: median | worst | within 3% | random: median |"
    )
    print("|---|---|---|---|---|---|")
    for path in arguments.recorded:
        print(f"| {path.name} | {compare(read_t4(path), arguments)} |", flush=True)
    if not arguments.recorded:
        print(f"| simulated | {compare(simulate(), arguments)} |")


if __name__ == "__main__":
    main()

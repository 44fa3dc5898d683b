"""Tries `gpuerg compare --max-increase 3%` on unchanged work and on a planted increase."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PLANTED = 0.06
LIMIT = "3%"
LAUNCH_SECONDS = 0.002
SHORTEST_WORK_SECONDS = 0.3
WARMUP_RESULTS = 2

Result = dict[str, Any]


class Bench:
    def __init__(self, build: Path, folder: Path, runs: int) -> None:
        self.gpuerg = str(build / "bin" / "gpuerg")
        self.program = str(build / "bench" / "fixed_work")
        self.folder = folder
        self.runs = runs
        self.scale = 1.0

    def launch_seconds(self, launches: int) -> float:
        words = [self.program, str(self.scale), str(launches)]
        return float(subprocess.check_output(words, timeout=60)) / launches

    def measure(self, name: str, launches: int) -> Result:
        path = self.folder / f"{name}.json"
        words = [self.gpuerg, "run", "--runs", str(self.runs), "-o", str(path), "--"]
        words += [self.program, str(self.scale), str(launches)]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, timeout=600)
        result: Result = json.loads(path.read_text())
        return result

    def compare(self, a: str, b: str) -> Result:
        words = [self.gpuerg, "compare", "--json", "--max-increase", LIMIT]
        words += [str(self.folder / f"{name}.json") for name in (a, b)]
        done = subprocess.run(words, check=False, stdout=subprocess.PIPE, timeout=60)
        return {"exit_code": done.returncode, **json.loads(done.stdout)}


def size_work(bench: Bench, results: int, deadline: float) -> tuple[int, int]:
    """The launches that fit the time, and those that take 6% more energy, start-up included."""
    bench.scale *= LAUNCH_SECONDS / bench.launch_seconds(20)
    launch_seconds = bench.launch_seconds(200)
    began = time.monotonic()
    start_up_joules = statistics.mean(bench.measure("empty", 0)["joules"] for _ in range(2))
    overhead = (time.monotonic() - began) / 2 / bench.runs
    each = (deadline - time.monotonic()) / (results + WARMUP_RESULTS) / bench.runs
    launches = round(max(each - overhead, SHORTEST_WORK_SECONDS) / launch_seconds / (1 + PLANTED))
    joules = [bench.measure("warm", launches)["joules"] for _ in range(WARMUP_RESULTS)][-1]
    more = PLANTED * joules / max(joules - start_up_joules, 0.1 * joules)
    return launches, round(launches * (1 + more))


def summarise(comparisons: list[Result]) -> Result:
    ratios = [comparison["ratio"] for comparison in comparisons]
    return {
        "count": len(comparisons),
        "flagged": sum(comparison["exit_code"] == 1 for comparison in comparisons),
        "median_ratio": statistics.median(ratios),
        "lowest_ratio": min(ratios),
        "highest_ratio": max(ratios),
        "median_error": statistics.median(comparison["ratio_error"] for comparison in comparisons),
    }


def try_gate(bench: Bench, count: int, seconds: float, output: Path) -> Result:
    launches, planted_launches = size_work(bench, 2 * count + 1, time.monotonic() + seconds)
    document: Result = {"launches": launches, "planted_launches": planted_launches}
    document |= {"runs": bench.runs, "devices": bench.measure("same0", launches)["devices"]}
    comparisons: dict[str, list[Result]] = {"unchanged": [], "planted": []}
    for i in range(count):
        bench.measure(f"more{i}", planted_launches)
        bench.measure(f"same{i + 1}", launches)
        comparisons["planted"].append(bench.compare(f"same{i}", f"more{i}"))
        comparisons["unchanged"].append(bench.compare(f"same{i}", f"same{i + 1}"))
        document |= {kind: summarise(done) for kind, done in comparisons.items()}
        output.write_text(json.dumps(document | {"comparisons": comparisons}, indent=1))
    return document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--comparisons", type=int, default=20, help="of each kind")
    parser.add_argument("--runs", type=int, default=1, help="in each result")
    parser.add_argument("--seconds", type=float, default=140, help="the time to size the work for")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build.resolve(), Path(folder), options.runs)
        document = try_gate(bench, options.comparisons, options.seconds, options.output)
    for kind in ("unchanged", "planted"):
        row = document[kind]
        print(
            f"{kind}: {row['flagged']} of {row['count']} flagged; ratio {row['median_ratio']:.3f} "
            f"({row['lowest_ratio']:.3f} to {row['highest_ratio']:.3f}), "
            f"stated error {row['median_error']:.3f}"
        )


if __name__ == "__main__":
    main()

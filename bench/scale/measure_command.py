"""Shows how the command's processor time and memory grow from a usual job to ten times that."""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from command_inputs import Inputs

GROWTH = 10
PR_SET_CHILD_SUBREAPER = 36
PAGE = ("text", "html")


@dataclass
class Case:
    name: str
    usual_size: int
    write: Callable[[Inputs, int], list[str]]
    formats: tuple[str, ...] = ("text",)
    command: str = "report"


CASES = [
    Case("seconds recorded", 3600, lambda files, n: files.recording(n), PAGE),
    Case("GPUs recorded", 8, lambda files, n: files.gpus(60, n), PAGE),
    Case("regions", 30_000, lambda files, n: files.regions(600, n, 10), PAGE),
    Case("labels", 1000, lambda files, n: files.regions(600, 10 * n, n), PAGE),
    Case("launches", 100_000, lambda files, n: files.profile(60, n, 100), PAGE),
    Case("distinct kernels", 1000, lambda files, n: files.profile(60, 100 * n, n), PAGE),
    Case("kernels compared", 5000, lambda files, n: files.results(n), command="compare"),
    Case("carbon rows", 100_000, lambda files, n: files.carbon_file(n) + files.recording(60)),
    Case("recordings merged", 128, lambda files, n: files.job(files.recording(10), n)),
    Case("profiles merged", 16, lambda files, n: files.job(files.profile(10, 2000, 100), n)),
    Case("configurations merged", 10_000, lambda files, n: files.shards(n)),
]


def cost(words: list[str], folder: Path) -> tuple[float, int]:
    """Processor seconds and peak resident bytes.

    A child's peak starts at its parent's, so a shell starts it, and leaves it to us to wait for.
    """
    gate, release = os.pipe()
    script = 'exec 3<&0; { read -r _ <&3; exec "$@"; } &'
    subprocess.run(["sh", "-c", script, "sh", *words], cwd=folder, stdin=gate, check=True)
    os.close(gate)
    os.close(release)
    _, status, usage = os.wait4(-1, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(words[:8])}")
    return usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss


def measure(case: Case, size: int, gpuerg: Path, empty: Path, runs: int) -> list[tuple[float, int]]:
    """The least cost of the runs, in each of the case's formats."""
    with tempfile.TemporaryDirectory(dir=empty.parent) as name:
        files = case.write(Inputs(Path(name), empty), size)
        start = [str(gpuerg), case.command, "-o", os.devnull, "--format"]
        return [
            min(cost([*start, kind, *files], Path(name)) for _ in range(runs))
            for kind in case.formats
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, only to see that it runs")
    options = parser.parse_args()
    gpuerg = options.build.resolve() / "bin" / "gpuerg"
    with tempfile.TemporaryDirectory(prefix="gpuerg-scale-") as name:
        empty = Path(name) / "empty.db"
        subprocess.run([gpuerg, "run", "-o", os.devnull, "--record", empty, "true"], check=True)
        if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
            sys.exit("cannot adopt the command's processes")
        larger = f"at {GROWTH}× | ratio"
        print(f"| what grows | usual | as | CPU s | {larger} | MB | {larger} |")
        print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
        for case in (case for case in CASES if options.only in case.name):
            size = max(2, case.usual_size // 1000) if options.quick else case.usual_size
            runs = 1 if options.quick else 2
            usual, large = (measure(case, n, gpuerg, empty, runs) for n in (size, GROWTH * size))
            for kind, (time, peak), (long, high) in zip(case.formats, usual, large, strict=True):
                print(
                    f"| {case.name} | {size:,} | {kind} |",
                    f"{time:.2f} | {long:.2f} | {long / time:.1f} |",
                    f"{peak / 1e6:.0f} | {high / 1e6:.0f} | {high / peak:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

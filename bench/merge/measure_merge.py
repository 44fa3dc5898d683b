"""Times `gpuerg report` on the generated recordings of a large job, and checks its total."""

import argparse
import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

RANKS_PER_NODE = 8
PACKAGES = 2
GPU_WATTS, CPU_WATTS = 400.0, 150.0
# Each rank of a node starts and ends this much after the one before.
STAGGER_SECONDS = 0.13
START_SECONDS = 1000.0
SAMPLE_SECONDS = 0.02
EDGE_SECONDS = 10
TARGET_RANKS, TARGET_SECONDS, TARGET_BYTES = 4096, 30, 500e6


def readings(
    device: int, is_gpu: bool, start: float, second: int
) -> Iterator[tuple[int, int, float, float, float]]:
    """One second of a device: the counter once, and a GPU's samples at an H100's rate."""
    now = start + second
    watts = GPU_WATTS if is_gpu else CPU_WATTS
    for age in reversed(range(round(1 / SAMPLE_SECONDS) if is_gpu else 0)):
        yield device, 2, now - age * SAMPLE_SECONDS, now - age * SAMPLE_SECONDS, watts
    yield device, 1, now, now, watts * now


def write_template(path: Path, place: int, options: argparse.Namespace) -> None:
    """Fills an empty recording for the rank with that place on its node."""
    start, seconds = START_SECONDS + place * STAGGER_SECONDS, options.seconds
    gpus = [place] if options.own_gpu else range(RANKS_PER_NODE)
    ids = [f"GPU-{gpu}-" for gpu in gpus] + [f"cpu-{package}" for package in range(PACKAGES)]
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for table in ("warnings", "devices", "readings", "totals", "energies"):
            database.execute(f"DELETE FROM {table}")
        facts = {"start_seconds": start, "stop_seconds": start + seconds, "job": "1", "step": "0"}
        database.executemany("REPLACE INTO metadata VALUES (?, ?)", facts.items())
        watts = [GPU_WATTS] * len(gpus) + [CPU_WATTS] * PACKAGES
        for device, name in enumerate(ids):
            is_gpu = device < len(gpus)
            database.execute(
                "INSERT INTO devices VALUES (?, ?, NULL, 'Generated', ?, NULL, NULL, 'generated', "
                "NULL, 1, 0, ?, 0, 0, 0, ?, 0, 0, 0, 700, 0, 0)",
                (device, "gpu" if is_gpu else "cpu", name, is_gpu, is_gpu * SAMPLE_SECONDS),
            )
            database.execute(
                "INSERT INTO energies VALUES (?, ?, ?, 1, NULL, ?, NULL, 1, NULL, 0, 1, 0)",
                (device, seconds, watts[device] * seconds, watts[device]),
            )
        for second in range(seconds + 1):
            is_kept = options.all_readings or min(second, seconds - second) <= EDGE_SECONDS
            for device in range(len(ids)):
                if is_kept:
                    rows = readings(device, device < len(gpus), start, second)
                    database.executemany("INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, ?)", rows)
                if second > 0:
                    total = (device, start + second - 1, start + second, watts[device])
                    database.execute("INSERT INTO totals VALUES (?, ?, ?, ?)", total)


def write_rank(template: Path, path: Path, rank: int, count: int) -> None:
    shutil.copyfile(template, path)
    node = f"node{rank // RANKS_PER_NODE}"
    facts = {"host": node, "boot_id": node, "rank": rank, "rank_count": count}
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.executemany("REPLACE INTO metadata VALUES (?, ?)", facts.items())
        database.execute("UPDATE devices SET unique_id = unique_id || ? WHERE kind = 'gpu'", [node])
        database.commit()


def evict(paths: list[Path]) -> None:
    for path in paths:
        with path.open("rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def merge(gpuerg: Path, paths: list[Path], options: argparse.Namespace) -> tuple[float, float, int]:
    """Returns the seconds, the processor's seconds and the peak resident bytes."""
    output = paths[0].with_name("result.json")
    began = time.monotonic()
    process = subprocess.Popen([gpuerg, "report", "--json", "-o", output, *paths])
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit("the merge failed")
    stagger = 0 if options.own_gpu else (RANKS_PER_NODE - 1) * STAGGER_SECONDS
    truth = len(paths) * GPU_WATTS * (options.seconds + stagger)
    joules = json.loads(output.read_text())["joules"]
    if abs(joules / truth - 1) > 1e-5:
        sys.exit(f"the merge gave {joules} J instead of {truth} J")
    return seconds, usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--ranks", type=int, nargs="+", default=[400, TARGET_RANKS])
    parser.add_argument("--seconds", type=int, default=3600, help="of each recording")
    parser.add_argument("--own-gpu", action="store_true", help="a rank sees 1 GPU instead of 8")
    parser.add_argument(
        "--all-readings",
        action="store_true",
        help=f"keep the readings between the first and last {EDGE_SECONDS} s: 7 MB a GPU and hour",
    )
    options = parser.parse_args()
    if any(count <= 0 or count % RANKS_PER_NODE for count in options.ranks):
        parser.error(f"--ranks takes multiples of {RANKS_PER_NODE}")
    return options


def main() -> None:
    options = parse_options()
    gpuerg = options.build.resolve() / "bin" / "gpuerg"
    with tempfile.TemporaryDirectory(prefix="gpuerg-merge-") as name:
        folder = Path(name)
        templates = [folder / f"template{place}.db" for place in range(RANKS_PER_NODE)]
        for place, template in enumerate(templates):
            subprocess.run(
                [gpuerg, "run", "-o", os.devnull, "--record", template, "true"], check=True
            )
            write_template(template, place, options)
        print("ranks  files GB  cache  seconds  CPU s  CPU ms/rank   MB  of 30 s  of 500 MB")
        for count in options.ranks:
            paths = [folder / f"{rank}.db" for rank in range(count)]
            for rank, path in enumerate(paths):
                write_rank(templates[rank % RANKS_PER_NODE], path, rank, count)
            size = sum(path.stat().st_size for path in paths)
            evict(paths)
            for cache in ("cold", "warm"):
                seconds, cpu, peak = merge(gpuerg, paths, options)
                print(
                    f"{count:5}  {size / 1e9:8.2f}  {cache:5}  {seconds:7.2f}  {cpu:5.2f}  "
                    f"{1000 * cpu / count:11.2f}  {peak / 1e6:3.0f}  "
                    f"{seconds / TARGET_SECONDS:7.2f}  {peak / TARGET_BYTES:9.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

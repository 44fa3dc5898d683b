#!/usr/bin/env python3
"""Measures `gpuerg serve`: under many scrapes on fake GPUs, or idle on a real one.

bench/README.md describes both parts.
"""

import argparse
import contextlib
import http.client
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import results
from harness.monitor_section import cpu_seconds, memory_bytes
from harness.reference import Counter
from harness.results import Row

FAKE_GPUS = 8
SCRAPES_PER_SECOND = 1000
CPU_TARGET = 0.005
BASELINE_SECONDS = 2.5
IDLE_SECONDS = 14
COUNTER_DELAY = 2.9  # in seconds, at the default interval of 2 s


class Exporter:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stderr
        self.pid = process.pid
        for line in process.stderr:
            if found := re.search(r"http://127\.0\.0\.1:(\d+)/", line):
                self.connection = http.client.HTTPConnection("127.0.0.1", int(found[1]), timeout=5)
                return
            print(line, end="", file=sys.stderr)
        raise RuntimeError("gpuerg serve did not start")

    def scrape(self) -> bytes:
        self.connection.request("GET", "/metrics")
        response = self.connection.getresponse()
        if response.status != 200:
            raise http.client.HTTPException(f"status {response.status}")
        return response.read()

    def gpu_joules(self) -> list[float]:
        series = rb'\nhw_energy_joules_total\{[^\n]*hw_type="gpu"[^\n]* (\S+)'
        # They come first, and searching the whole page would slow the client down.
        first_metric = self.scrape().partition(b"\n# HELP")[0]
        return [float(value) for value in re.findall(series, first_metric)]

    def idle_share(self, seconds: float) -> float:
        start, cpu = time.monotonic(), cpu_seconds(self.pid)
        time.sleep(seconds)
        return (cpu_seconds(self.pid) - cpu) / (time.monotonic() - start)


@contextlib.contextmanager
def serving(build: Path, settings: dict[str, str]) -> Iterator[Exporter]:
    command = [str(build / "bin" / "gpuerg"), "serve", "--listen", "127.0.0.1:0", "--dcgm"]
    env = os.environ | settings
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Exporter(process)
        finally:
            process.terminate()


def scrape_steadily(exporter: Exporter, seconds: float) -> tuple[list[float], int]:
    """The times of the scrapes that were answered, and the number that failed or went backwards."""
    latencies, errors, last = [], 0, [0.0] * FAKE_GPUS
    start = time.monotonic()
    for number in range(int(seconds * SCRAPES_PER_SECOND)):
        if (wait := start + number / SCRAPES_PER_SECOND - time.monotonic()) > 0:
            time.sleep(wait)
        before = time.monotonic()
        if before > start + seconds + 1:
            break
        try:
            joules = exporter.gpu_joules()
            latencies.append(time.monotonic() - before)
            errors += any(new < old for new, old in zip(joules, last, strict=True))
            last = joules
        except (OSError, http.client.HTTPException, ValueError):
            errors += 1
            exporter.connection.close()
    return latencies, errors


def scrapes(build: Path, seconds: float) -> tuple[list[Row], dict[str, object]]:
    fakes = {
        "LD_LIBRARY_PATH": str(build / "tests" / "fakes" / "nvml"),
        "FAKE_GPUS": ";".join(["noise=1"] * FAKE_GPUS),
    }
    with serving(build, fakes) as exporter:
        # The timelines reach their full length meanwhile.
        idle = exporter.idle_share(IDLE_SECONDS)
        page_bytes = len(exporter.scrape())
        early, cpu = memory_bytes(exporter.pid)["VmRSS"], cpu_seconds(exporter.pid)
        start = time.monotonic()
        latencies, errors = scrape_steadily(exporter, seconds)
        rate = len(latencies) / (time.monotonic() - start)
        late, cpu = memory_bytes(exporter.pid)["VmRSS"], cpu_seconds(exporter.pid) - cpu
    return [
        Row("scrapes answered, of those planned", "%", rate / SCRAPES_PER_SECOND, at_least=0.99),
        Row("scrapes with an error", "%", errors / len(latencies), 0),
        Row("a scrape, median", "µs", statistics.median(latencies)),
        Row("a scrape, 99th percentile", "µs", statistics.quantiles(latencies, n=100)[-1]),
        Row("CPU per scrape", "µs", cpu / len(latencies)),
        Row("memory after the scrapes", "MB", late, 1.05 * early, peer=early, peer_name="before"),
        Row("idle share of a core per fake GPU", "%", idle / FAKE_GPUS, CPU_TARGET),
    ], {"scrapes": len(latencies), "errors": errors, "page_bytes": page_bytes}


def next_tick(counter: Counter) -> tuple[float, float]:
    """The time and value of the counter's next step."""
    first, deadline = counter.joules(), time.monotonic() + 1
    while time.monotonic() < deadline:
        if (joules := counter.joules()) != first:
            return time.monotonic(), joules
    raise RuntimeError("the energy counter did not advance")


def watts_since(counter: Counter, start: tuple[float, float]) -> float:
    end = next_tick(counter)
    return (end[1] - start[1]) / (end[0] - start[0])


def watts_alone(counter: Counter) -> float:
    start = next_tick(counter)
    time.sleep(BASELINE_SECONDS)
    return watts_since(counter, start)


def idle(build: Path) -> tuple[list[Row], dict[str, object]]:
    counter = Counter(0)
    before = watts_alone(counter)
    with serving(build, {}) as exporter:
        first_tick = next_tick(counter)
        # Each scrape waits for the served counter to reach its tick, since power may be falling.
        time.sleep(COUNTER_DELAY)
        start, first = time.monotonic(), exporter.gpu_joules()
        share = exporter.idle_share(IDLE_SECONDS)
        during = watts_since(counter, first_tick)
        time.sleep(COUNTER_DELAY)
        # The exporter has closed the idle connection.
        exporter.connection.close()
        served = (exporter.gpu_joules()[0] - first[0]) / (time.monotonic() - start)
        page = exporter.scrape().decode()
        files = [str(file.resolve()) for file in Path(f"/proc/{exporter.pid}/fd").iterdir()]
        device_files = sorted({file for file in files if file.startswith("/dev/nvidia")})
        has_libcuda = "libcuda.so" in Path(f"/proc/{exporter.pid}/maps").read_text()
        contexts = counter.process_count()
        memory = memory_bytes(exporter.pid)["VmRSS"]
    after = watts_alone(counter)
    alone = min(before, after)  # an earlier program's power lingers
    return [
        Row("idle share of a core per GPU", "%", share / len(first), CPU_TARGET),
        Row("idle power, of that without it", "x", during / alone, 1.02),
        Row("error of the served energy", "%", abs(served / during - 1), 0.01),
        Row("CUDA contexts on the GPU", "x", contexts, 0),
        Row("memory", "MB", memory),
    ], {
        "gpu": counter.gpu_name(),
        "watts": {"before": before, "during": during, "after": after, "served": served},
        "has_libcuda": has_libcuda,
        "device_files": device_files,
        "page": page,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("scrapes", "idle"))
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("results", type=Path, help="the JSON file to write")
    parser.add_argument("--quick", action="store_true", help="scrape for 3 s instead of a minute")
    options = parser.parse_args()
    build = options.build.resolve()
    results.start(options.results, options.quick)
    is_idle = options.part == "idle"
    rows, details = idle(build) if is_idle else scrapes(build, 3 if options.quick else 60)
    section = {"rows": [asdict(row) for row in rows], "failure": "", **details}
    results.update(options.results, options.part, section)
    print(results.table(options.results))


if __name__ == "__main__":
    main()

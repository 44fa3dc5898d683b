"""Generates the command's inputs at any size. Every GPU in them draws WATTS."""

import contextlib
import json
import random
import shutil
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WATTS = 300.0
START_SECONDS = 1000
SAMPLES_PER_SECOND = 50
SHARDS = 8
RANKS_PER_NODE = 8


@contextlib.contextmanager
def editing(path: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        yield database


def fill(database: sqlite3.Connection, table: str, count: int, values: str) -> None:
    """Adds `count` rows, whose values are expressions of n = 0, 1, ..."""
    database.execute(
        f"WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT {count})"
        f"INSERT INTO {table} SELECT {values} FROM numbers"
    )


def slot(seconds: int, count: int) -> tuple[str, str]:
    """The start and end of the nth of `count` spans, which leave a tenth of the time idle."""
    step = seconds / count
    return f"{START_SECONDS} + n * {step}", f"{START_SECONDS} + (n + 0.9) * {step}"


@dataclass
class Inputs:
    """Each method writes into the folder, and returns its files' names."""

    folder: Path
    empty_recording: Path

    def recording(self, seconds: int, ticks_per_second: int = 1) -> list[str]:
        path = self.folder / "run.db"
        shutil.copyfile(self.empty_recording, path)
        with editing(path) as database:
            for table in ("warnings", "devices", "readings", "totals", "energies"):
                database.execute(f"DELETE FROM {table}")
            times = {"start_seconds": START_SECONDS, "stop_seconds": START_SECONDS + seconds}
            database.executemany("REPLACE INTO metadata VALUES (?, ?)", times.items())
            database.execute(
                "INSERT INTO devices VALUES (0, 'gpu', 'sm_90', 'Generated', 'gpu', NULL, NULL, "
                "'generated', NULL, 1, 0, 1, 0, 0, 0, ?, 0, 0, 0, 700, 0, 0)",
                [1 / SAMPLES_PER_SECOND],
            )
            database.execute(
                "INSERT INTO energies VALUES (0, ?, ?, 1, NULL, ?, NULL, 1, NULL, 0, 1, 0)",
                (seconds, WATTS * seconds, WATTS),
            )
            # The counter is read after each group of samples.
            group = SAMPLES_PER_SECOND // ticks_per_second + 1
            now = f"({START_SECONDS - 1} + (n - (n + 1) / {group}) / {SAMPLES_PER_SECOND}.0)"
            is_sample = f"((n + 1) % {group} > 0)"
            value = f"iif({is_sample}, {WATTS}, {WATTS} * {now})"
            count = (seconds + 3) * ticks_per_second * group
            fill(database, "readings", count, f"NULL, 0, 1 + {is_sample}, {now}, {now}, {value}")
            start = f"{START_SECONDS} + n"
            fill(database, "totals", seconds, f"0, {start}, {start} + 1, {WATTS}")
        return [path.name]

    def gpus(self, seconds: int, count: int) -> list[str]:
        [name] = self.recording(seconds)
        with editing(self.folder / name) as database:
            for gpu in range(1, count):
                for table, key in (("devices", "id"), ("readings", "device"), ("totals", "device")):
                    rows = database.execute(f"PRAGMA table_info({table})")
                    changed = {"id": "NULL", "unique_id": f"'gpu{gpu}'", key: str(gpu)}
                    values = ", ".join(changed.get(row[1], row[1]) for row in rows)
                    database.execute(
                        f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} = 0"
                    )
        return [name]

    def regions(self, seconds: int, count: int, labels: int) -> list[str]:
        [name] = self.recording(seconds, ticks_per_second=10)
        start, end = slot(seconds, count)
        with editing(self.folder / name) as database:
            fill(database, "labels", labels, "n + 1, 'region', 'step ' || n")
            fill(database, "spans", count, f"NULL, 0, 1 + n % {labels}, {start}, {end}, 1")
        return [name]

    def profile(self, seconds: int, launches: int, kernels: int) -> list[str]:
        [name] = self.recording(seconds, ticks_per_second=10)
        start, end = slot(seconds, launches)
        with editing(self.folder / name) as database:
            database.execute("INSERT INTO metadata VALUES ('profile', 'trace')")
            fill(database, "labels", kernels, "n + 1, 'kernel', 'kernel_' || n")
            shape = "1024, 1, 1, 256, 1, 1, 32, 0, 0, 0"
            fill(database, "kernels", kernels, f"n, 0, 'kernel', n + 1, {shape}")
            scrambled = f"(n * 7919 + n / {kernels} * (n % 13)) % {kernels}"
            fill(database, "launches", launches, f"{start}, {scrambled}, 7, {end}, 0, 1, 0, 0, 0")
        return [name]

    def job(self, rank_files: list[str], ranks: int) -> list[str]:
        """Copies of one recording, each with a GPU of its own."""
        names = [f"{rank}.db" for rank in range(ranks)]
        for rank, name in enumerate(names):
            shutil.copyfile(self.folder / rank_files[0], self.folder / name)
            node = f"node{rank // RANKS_PER_NODE}"
            facts = {"job": "1", "host": node, "boot_id": node, "rank": rank, "rank_count": ranks}
            with editing(self.folder / name) as database:
                database.executemany("REPLACE INTO metadata VALUES (?, ?)", facts.items())
                database.execute("UPDATE devices SET unique_id = ?", [f"gpu{rank}"])
        return names

    def results(self, kernels: int) -> list[str]:
        energy = {"joules": WATTS, "joules_error": 1, "seconds": 1, "method": "attributed"}
        # A row with fewer keys than a real one passes for damage.
        energy |= dict.fromkeys(("joules_shared_error", "dynamic_joules", "mean_watts"), WATTS / 7)
        energy |= {"coverage": 1, "calls": 1, "warnings": []}
        for name in ("a.json", "b.json"):
            rows = [
                energy | {"name": f"k{n}", "symbol": f"k{n}", "joules": random.random()}
                for n in range(kernels)
            ]
            (self.folder / name).write_text(json.dumps({"schema": 1, "kernels": rows} | energy))
        return ["a.json", "b.json"]

    def carbon_file(self, rows: int) -> list[str]:
        """A row every five minutes, until an hour from now."""
        last = time.time() + 3600
        with (self.folder / "grid.csv").open("w") as file:
            file.write("Datetime (UTC),Zone,Carbon intensity gCO2/kWh\n")
            for row in range(rows):
                moment = time.gmtime(last - 300 * (rows - row))
                file.write(f"{time.strftime('%Y-%m-%d %H:%M', moment)},FR,{50 + row % 7}.5\n")
        return ["--carbon-file", "grid.csv"]

    def shards(self, count: int) -> list[str]:
        """A search in which each slower configuration uses less, so all are on the front."""
        search = {"schema": 1, "tune_version": 1, "search_id": "a", "objective": "energy"}
        search |= {"configuration_count": count, "shard_count": SHARDS, "reference_index": 0}
        same = {"outcome": "valid", "stage": "glance", "seconds_error": 0, "joules_error": 0}
        for shard in range(SHARDS):
            rows = [
                same | {"index": n, "parameters": {"N": n}, "seconds": 1 + n, "joules": count - n}
                for n in sorted({0, *range(shard, count, SHARDS)})
            ]
            own = {"shard": shard, "warnings": [], "max_slowdown": None, "configurations": rows}
            (self.folder / f"{shard}.json").write_text(json.dumps(search | own))
        return [f"{shard}.json" for shard in range(SHARDS)]

"""`report` on many recordings, which are written here so that their energy is known."""

import contextlib
import csv
import io
import itertools
import math
import shutil
import sqlite3
from pathlib import Path

import pytest
from support.results import codes, edit, message

FIRST_VERSION = (Path(__file__).parents[1] / "cli" / "recording_v1.sql").read_text()
SCHEMA = FIRST_VERSION[: FIRST_VERSION.index("INSERT")] + "COMMIT; PRAGMA synchronous = OFF"
ENERGIES = """CREATE TABLE energies (device INTEGER PRIMARY KEY, seconds, joules, joules_error,
    dynamic_joules, peak_watts, idle_watts, coverage, integrated_joules, sample_count, method,
    warnings)"""
PCI = "0000:09:00.0"
OTHER_PROCESS = 1 << 9


def steady(watts):
    return lambda time: watts * time


def pulsed(time):
    """500 W in the first half of each second, and 100 W in the second."""
    return 100 * time + 400 * (math.floor(time) / 2 + min(time % 1, 0.5))


def add_device(database, number, name, counter, start, stop):
    kind = "cpu" if name.startswith("cpu") else "gpu"
    database.execute(
        "INSERT INTO devices VALUES (?, ?, 'Fake', ?, NULL, ?, 'nvml', '1', 1, 0, 0, 0, 0, 0, 0, "
        "0, 0, 0, 700, 0)",
        (number, kind, name, PCI if kind == "gpu" else None),
    )
    times = [tick / 20 for tick in range(int(20 * start) - 5, int(20 * stop) + 5)]
    database.executemany(
        "INSERT INTO readings VALUES (NULL, ?, 1, ?, ?, ?)",
        [(number, time, time, counter(time)) for time in times],
    )
    edges = [start + second for second in range(math.ceil(stop - start))] + [stop]
    database.executemany(
        "INSERT INTO totals VALUES (?, ?, ?, ?)",
        [(number, a, b, counter(b) - counter(a)) for a, b in itertools.pairwise(edges)],
    )
    database.execute(
        "INSERT INTO energies VALUES (?, ?, ?, 0.5, NULL, 500, 100, 1, NULL, 0, 1, 0)",
        (number, stop - start, counter(stop) - counter(start)),
    )


@pytest.fixture
def record(gpuerg):
    """Writes a rank's recording. `devices` maps ids to counters; `facts` go to the metadata."""

    def write(rank, start=1000, stop=1010, devices=None, name=None, **facts):
        path = gpuerg.folder / (name or f"{rank}.db")
        facts = {
            **{"job": "7", "step": "0", "rank": rank, "rank_count": 2, "pid": 100},
            **{"host": "n1", "boot_id": facts.get("host", "n1"), "command": '["app"]'},
            **{"start_seconds": start, "stop_seconds": stop, "written_seconds": stop},
            **{"start_unix_seconds": 1e9 + start, "exit_code": 0, "co2_grams_per_kwh": 500.0},
            **facts,
        }
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(f"{SCHEMA}; {ENERGIES}")
            rows = [(key, value) for key, value in facts.items() if value is not None]
            database.executemany("INSERT INTO metadata VALUES (?, ?)", rows)
            for number, device in enumerate((devices or {PCI: steady(200)}).items()):
                add_device(database, number, *device, start, stop)
            database.commit()
        return path

    return write


@pytest.mark.parametrize(
    ("times", "union"),
    [
        ([(0, 10), (0, 10)], [(0, 10)]),
        ([(0, 10), (2.3, 4.6)], [(0, 10)]),
        ([(0.1, 0.5), (0.3, 0.9)], [(0.1, 0.9)]),
        ([(0, 20.5), (0.2, 21)], [(0, 21)]),
        ([(0.2, 2.5), (2, 30)], [(0.2, 30)]),
        ([(0, 3.5), (3.5, 4), (7.25, 9)], [(0, 4), (7.25, 9)]),
        ([(0, 5.5), (1, 7), (3, 12.25), (12, 14), (20, 21)], [(0, 14), (20, 21)]),
    ],
)
@pytest.mark.parametrize("has_energies", [True, False])
def test_a_device_counts_once_over_the_union(gpuerg, record, times, union, has_energies):
    devices = {PCI: pulsed, "cpu-0": steady(80)}
    paths = [
        record(rank, 1000 + start, 1000 + stop, devices, rank_count=len(times))
        for rank, (start, stop) in enumerate(times)
    ]
    for path in [] if has_energies else paths:
        edit(path, "DROP TABLE energies; DELETE FROM totals")
    result = gpuerg.json("report", *paths)
    truth = sum(pulsed(stop) - pulsed(start) for start, stop in union)
    seconds = sum(stop - start for start, stop in union)
    assert result["joules"] == pytest.approx(truth, rel=0.002)
    assert abs(result["joules"] - truth) <= result["joules_error"]
    assert result["cpu"]["joules"] == pytest.approx(80 * seconds, rel=0.002)
    assert result["seconds"] == pytest.approx(seconds)
    assert (result["complete"], result["warnings"], result["exit_code"]) == (True, [], 0)
    assert gpuerg.json("report", *reversed(paths)) == result


def test_long_recordings_are_cut_by_their_totals_with_an_error_to_match(gpuerg, record):
    paths = [record(0, 1000, 2000.5, {PCI: pulsed}), record(1, 1500, 3000, {PCI: pulsed})]
    edit(paths[1], "DELETE FROM readings")
    result = gpuerg.json("report", *paths)
    truth = pulsed(3000) - pulsed(1000)
    assert 0 < abs(result["joules"] - truth) <= result["joules_error"] < 0.001 * truth


@pytest.mark.parametrize(
    ("facts", "start", "joules", "nodes"),
    [
        ({"host": "n2"}, 1000, 4000, 2),
        ({"host": "n2", "start_unix_seconds": 5.0}, 90000, 4000, 2),
        ({"boot_id": "another machine of the same name"}, 1000, 4000, 2),
        ({"host": "container", "boot_id": "n1"}, 1000, 2000, 1),
        ({"clock_offset_seconds": 500.0}, 1500, 2000, 1),
        ({"start_unix_seconds": 5.0}, 1000, 2000, 1),
    ],
)
def test_machines_are_told_apart_by_their_boot(gpuerg, record, facts, start, joules, nodes):
    result = gpuerg.json("report", record(0), record(1, start, start + 10, **facts))
    assert (result["joules"], result["seconds"]) == pytest.approx((joules, 10))
    assert len(result["nodes"]) == len(result["devices"]) == nodes


def test_one_uuid_on_two_machines_at_once_is_flagged(gpuerg, record):
    paths = [record(rank, devices={"GPU-1": steady(1)}, boot_id=str(rank)) for rank in (0, 1)]
    assert codes(gpuerg.json("report", *paths)) == {"counted_twice"}


def test_slices_count_as_their_board(gpuerg, record):
    paths = [record(rank, devices={f"MIG-{rank}": steady(200)}) for rank in (0, 1)]
    for path in paths:
        edit(path, "UPDATE devices SET board_id = 'GPU-1'")
    (device,) = gpuerg.json("report", *paths)["devices"]
    assert (device["unique_id"], device["joules"], device["ranks"]) == ("GPU-1", 2000, [0, 1])


def test_tables_and_imbalance(gpuerg, record):
    paths = [
        record(0, devices={"a": steady(100), "b": steady(200)}, host="n10"),
        record(1, devices={"a": steady(450), "cpu-0": steady(50)}, host="n9"),
    ]
    result = gpuerg.json("report", "--carbon-intensity", 360, *paths)
    assert [(n["host"], n["joules"], n["ranks"]) for n in result["nodes"]] == [
        ("n9", 4500, [1]),
        ("n10", 3000, [0]),
    ]
    assert result["imbalance"]["nodes"]["above_mean"] == pytest.approx(0.2)
    assert result["imbalance"]["gpus"]["above_mean"] == pytest.approx(0.8)
    assert (result["co2_grams"], result["cpu"]["co2_grams"]) == pytest.approx((0.75, 0.05))
    text = gpuerg("report", *paths).stdout
    assert "7, 2 ranks on 2 nodes with 3 GPUs\n" in text and "n9 used 20.0% more" in text
    rows = csv.DictReader(io.StringIO(gpuerg("report", "--format", "csv", *paths).stdout))
    assert [row["scope"] for row in rows] == ["total"] + 2 * ["node"] + 3 * ["gpu"] + ["cpu"]


def test_carbon_counts_shared_energy_once_at_the_intensity_of_its_time(gpuerg, record):
    midnight = 1_700_006_400  # 2023-11-15, UTC
    rows = "".join(f"2023-11-15T0{hour}:00Z,{100 + 200 * hour}\n" for hour in range(3))
    (gpuerg.folder / "grid.csv").write_text("datetime,carbon intensity gCO2/kWh\n" + rows)
    paths = [record(rank, start_unix_seconds=midnight + 60) for rank in (0, 1)]
    paths.append(record(0, 4600, 4610, name="b.db", step="1", start_unix_seconds=midnight + 3660))
    result = gpuerg.json("report", "--carbon-file", "grid.csv", "--pue", 1.5, *paths)
    assert result["joules"] == pytest.approx(4000)
    assert result["co2_grams_per_kwh"] == pytest.approx(200)
    assert result["co2_grams"] == pytest.approx(1.5 * 4000 / 3.6e6 * 200)


def test_missing_cut_off_and_failed_ranks_are_named(gpuerg, record):
    result = gpuerg.json(
        "report",
        record(1, rank_count=8),
        record(5, rank_count=8, stop_seconds=None, exit_code=None),
        record(6, rank_count=8, exit_code=9),
    )
    assert (result["missing_ranks"], result["cut_off_ranks"]) == ([0, 2, 3, 4, 7], [5])
    assert (result["failed_ranks"], result["exit_code"], result["complete"]) == ([6], 9, False)
    assert "ranks 0, 2-4, 7 " in message(result, "missing_ranks")
    assert "rank 5 " in message(result, "cut_off_ranks")
    assert result["joules"] == pytest.approx(2000)


def test_the_steps_of_a_job_add_up(gpuerg, record):
    later = record(0, 1020, 1030, name="later.db", step="1")
    result = gpuerg.json("report", record(0), record(1), later)
    assert result["joules"] == pytest.approx(4000)
    assert "rank 1 of step 7.1 " in message(result, "missing_ranks")


def test_a_recording_counts_once_in_its_longest_copy(gpuerg, record):
    early = record(0, stop=1004, name="0-early.db", stop_seconds=None, exit_code=None)
    paths = [early, record(0), record(1, host="n2")]
    result = gpuerg.json("report", *paths, paths[2], shutil.copy(paths[2], gpuerg.folder / "c.db"))
    assert (result["joules"], len(result["ranks"])) == (4000, 2)
    assert codes(result) == {"duplicates"}


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({}, {"rank": 1, "job": "8"}, "different jobs, 7 and 8"),
        ({}, {"rank": 0}, "both of rank 0"),
        ({}, {"rank": 1, "rank_count": 3}, "different numbers of ranks"),
        ({"job": None, "rank": None}, {"job": None, "rank": None}, "separate runs"),
    ],
)
def test_other_jobs_are_merged_only_when_asked(gpuerg, record, first, second, cause):
    paths = [record(name="a.db", **{"rank": 0} | first), record(name="b.db", start=1005, **second)]
    assert cause in gpuerg("report", *paths, status=1).stderr
    result = gpuerg.json("report", "--mix-jobs", *paths)
    assert cause in message(result, "mixed_jobs") and result["joules"] == pytest.approx(2000)


def test_ranks_of_a_job_without_an_id_are_flagged(gpuerg, record):
    result = gpuerg.json("report", record(0, job=None), record(1, job=None))
    assert codes(result) == {"job_unknown"}


def test_ranks_are_not_strangers_to_their_job(gpuerg, record):
    paths = [record(0), record(1)]
    for path, expected in zip(paths, (set(), {"other_process"}), strict=True):
        edit(path, f"UPDATE energies SET warnings = {OTHER_PROCESS}")
        edit(path, f"UPDATE readings SET kind = 4, value = {OTHER_PROCESS} WHERE id % 20 = 10")
        assert codes(gpuerg.json("report", *paths)) == expected


def test_time_that_no_rank_could_measure_is_a_gap(gpuerg, record):
    blind = record(1, 1005, 1020)
    edit(blind, "UPDATE energies SET joules = NULL, method = 0, coverage = 0, warnings = 16")
    result = gpuerg.json("report", record(0), blind)
    assert (result["joules"], result["coverage"], result["complete"]) == (2000, 0.5, False)
    assert result["joules_error"] >= 2000 and codes(result) == {"sensor_gap"}
    seeing = record(0, 1000, 1020, name="whole.db")
    assert gpuerg.json("report", seeing, blind)["warnings"] == []


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE energies SET joules = -1",
        "UPDATE energies SET joules = 9e999",
        "UPDATE energies SET seconds = 'long'",
        "UPDATE energies SET method = 77",
        "UPDATE readings SET end_seconds = 0",
        "INSERT INTO metadata VALUES ('clock_offset_seconds', 1e300)",
        "DROP TABLE energies; CREATE VIEW energies AS SELECT 1",
        "PRAGMA application_id = 1",
    ],
)
def test_a_damaged_file_is_named_and_the_rest_is_merged(gpuerg, record, damage):
    paths = [record(0), record(1, 1005, 1012)]
    edit(paths[1], damage)
    result = gpuerg.json("report", *paths, status=1)
    assert [entry["file"] for entry in result["unreadable"]] == [str(paths[1])]
    assert (result["joules"], result["complete"]) == (2000, False)


def test_odd_text_and_counts_do_no_harm(gpuerg, record):
    odd = {"host": "\x1b[2J%n", "job": "\x1b]0;", "rank_count": 2**63 - 1}
    done = gpuerg("report", record(0, **odd), record(2**63 - 1, name="last.db", **odd))
    assert "\x1b" not in done.stdout and "incomplete" in done.stdout


def test_what_a_merge_cannot_do(gpuerg, record):
    paths = [record(0), record(1)]
    assert "one recording" in gpuerg("report", "--device", "0", *paths, status=2).stderr
    assert "one recording" in gpuerg("report", "--format", "trace", *paths, status=2).stderr
    assert "no kernels" in gpuerg("report", "--by", "range", *paths, status=1).stderr
    assert "also an input" in gpuerg("report", "-o", paths[1], *paths, status=1).stderr
    assert gpuerg("report", "a.db", "b.db", status=1).stderr.count("No such file") == 2

"""Reports on a recording that is made of a real H100's readings, and of its random mix."""

import contextlib
import csv
import json
import sqlite3
from pathlib import Path

import pytest
from support.results import codes, edit

DATA = Path(__file__).resolve().parents[1] / "data" / "h100-probe"
# Each kernel's steady run on a cool chip and on a warm one. The mix ran between the two.
STEADY_WATTS = {"fma": (498.8, 504.7), "copy": (506.5, 509.6), "spin": (122.2, 123.9)}
ALONE_WATTS = {name: sum(runs) / 2 for name, runs in STEADY_WATTS.items()}
TABLES = """
ALTER TABLE devices ADD architecture;
CREATE TABLE kernels (id INTEGER PRIMARY KEY, device, kind, label, grid_x, grid_y, grid_z, block_x,
  block_y, block_z, registers, static_shared_bytes, dynamic_shared_bytes, replay_key);
CREATE TABLE launches (start_seconds, kernel, stream, end_seconds, range, pid, in_graph, bytes);
CREATE TABLE ranges (label, start_seconds, end_seconds, pid, thread);
CREATE TABLE replays (device, label, replay_key, start_seconds, end_seconds, steady_start_seconds,
  steady_end_seconds, launches, looped_seconds, original_seconds, failure);
DELETE FROM readings; DELETE FROM spans; DELETE FROM labels;
INSERT INTO metadata VALUES ('profile', 'trace');
INSERT INTO labels VALUES (1, 'kernel', 'fma'), (2, 'kernel', 'copy'), (3, 'kernel', 'spin');
INSERT INTO kernels SELECT id - 1, 0, 'kernel', id, 8, 1, 1, 256, 1, 1, 64, 0, 0, id FROM labels;
UPDATE devices SET architecture = 'sm_90', has_history = 1, counter_period_seconds = 0.1,
  counter_lag_seconds = 0.0125, power_period_seconds = 0.02, power_lag_seconds = 0.0132,
  power_delay_seconds = 0.0032;
"""


def rows_of(name):
    with (DATA / name).open() as file:
        return list(csv.reader(file))[1:]


@pytest.fixture
def mix(recording):
    readings = [(1, float(t0), float(t1), int(mj) / 1e3) for t0, t1, mj in rows_of("counter.csv")]
    readings += [(2, float(t), float(t), int(mw) / 1e3) for t, mw in rows_of("samples.csv")]
    work = [
        (float(start), int(kernel), float(end))
        for tag, kernel, _, start, end in rows_of("work.csv")
        if tag == "mix"
    ]
    edit(recording, TABLES)
    with contextlib.closing(sqlite3.connect(recording)) as database, database:
        insert = database.executemany
        insert(
            "INSERT INTO readings VALUES (NULL, 0, ?, ?, ?, ?)",
            sorted(readings, key=lambda reading: reading[1]),
        )
        insert("INSERT INTO launches VALUES (?, ?, 7, ?, 0, 1, 0, 0)", work)
        times = [("start_seconds", work[0][0] - 0.5), ("stop_seconds", work[-1][2] + 0.3)]
        insert("REPLACE INTO metadata VALUES (?, ?)", times)
    return recording


def test_each_kernel_of_the_real_mix_gets_its_power(gpuerg, mix):
    result = gpuerg.json("report", mix)
    assert result["warnings"] == []
    for row in result["kernels"]:
        cool, warm = STEADY_WATTS[row["name"]]
        error = row["joules_error"] / row["seconds"]
        assert row["mean_watts"] == pytest.approx(ALONE_WATTS[row["name"]], rel=0.02)
        assert row["mean_watts"] - error <= warm and row["mean_watts"] + error >= cool
        assert (row["occupancy"], row["limiters"]) == (0.5, ["registers"])
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    assert result["closure"] == pytest.approx(1, abs=0.01)
    assert result["idle_watts"] == pytest.approx(122, abs=3)


def test_replays_are_left_out_of_the_total(gpuerg, mix):
    before = gpuerg.json("report", mix)
    # The trace's first steady run, from 7.63 to 12.62 s, stands for a loop of the fma kernel.
    edit(
        mix,
        """UPDATE metadata SET value = 7 WHERE key = 'start_seconds';
        UPDATE metadata SET value = 'replay' WHERE key = 'profile';
        INSERT INTO replays SELECT 0, 1, 1, 7, min(start_seconds) - 0.5, 8, 12, 4 / mean, mean, 0,
          NULL FROM launches, (SELECT avg(end_seconds - start_seconds) AS mean FROM launches
                               WHERE kernel = 0);
        INSERT INTO replays VALUES (0, 2, 2, 9, 9, 0, 0, 0, 0, 0, 'it touches host memory');""",
    )
    result = gpuerg.json("report", mix)
    assert result["joules"] == pytest.approx(before["joules"], rel=0.002)
    assert result["seconds"] == pytest.approx(before["seconds"])
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    rows = {row["name"]: row for row in result["kernels"]}
    assert rows["fma"]["replay_watts"] == pytest.approx(ALONE_WATTS["fma"], abs=5)
    assert rows["copy"]["replay_failure"] == "it touches host memory"
    assert "Replay:" in gpuerg("report", mix).stdout


def test_untraced_work_is_not_taken_for_idling(gpuerg, mix):
    edit(mix, "UPDATE metadata SET value = 7 WHERE key = 'start_seconds'")
    assert "untraced_work" in codes(gpuerg.json("report", mix))


def test_a_kernel_has_one_row_or_one_for_each_grid(gpuerg, mix):
    edit(mix, "UPDATE kernels SET label = 1, grid_x = 9 WHERE id = 1")
    assert [row["variants"] for row in gpuerg.json("report", mix)["kernels"]] == [2, 1]
    assert "fma grid 9×1×1" in gpuerg("report", "--by", "launch", mix).stdout


def test_names_cannot_break_any_format(gpuerg, mix):
    edit(mix, "UPDATE labels SET name = '=a;\"' || char(27) || '[2J' || x'ff' WHERE id = 1")
    outputs = {
        name: gpuerg("report", "--format", name, mix).stdout
        for name in ("text", "csv", "folded", "trace")
    }
    assert not any("\x1b" in text for text in outputs.values())
    assert ";" not in outputs["folded"] and json.loads(outputs["trace"])["traceEvents"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE launches SET kernel = 3 WHERE rowid = 9",
        "UPDATE launches SET end_seconds = 'soon' WHERE rowid = 9",
        "UPDATE kernels SET device = 1",
        "DELETE FROM kernels WHERE id = 1",
        "DROP TABLE replays",
    ],
)
def test_damage_is_named_and_replaces_no_file(gpuerg, mix, damage):
    edit(mix, damage)
    (gpuerg.folder / "old.trace").write_text("old")
    assert "damaged" in gpuerg("report", "-o", "old.trace", mix, status=1).stderr
    assert (gpuerg.folder / "old.trace").read_text() == "old"


@pytest.mark.parametrize("period", [0.003, 0.008, 0.013])
def test_a_load_that_never_rests_is_not_put_on_a_little_work(gpuerg, recording, period):
    """The board draws about 400 W whatever runs, so idle power is never seen."""
    script = f"""
    UPDATE devices SET has_counter = 0;
    CREATE TEMP TABLE n AS WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r
      WHERE i < 12000) SELECT i FROM r;
    INSERT INTO readings SELECT NULL, 0, 2, 1000 + i * 0.02, 1000 + i * 0.02,
      300 + i * 7919 % 10007 / 50.0 FROM n WHERE i <= 1800;
    INSERT INTO launches SELECT 1000 + i * {period}, i % 3, 7, 1000 + (i + 0.125) * {period},
      0, 1, 0, 0 FROM n WHERE i * {period} < 35;
    """
    edit(recording, TABLES + script)
    result = gpuerg.json("report", recording)
    for row in [*result["kernels"], result["work"], result["idle"]]:
        assert row["joules"] == pytest.approx(400 * row["seconds"], abs=row["joules_error"])
        assert row["mean_watts"] < 700

"""`report` on recordings that the tests write, sound and unsound."""

import contextlib
import csv
import io
import os
import random
import re
import shutil
import sqlite3
import struct
from pathlib import Path

import pytest
from support.results import edit


def test_100_watts_for_36_seconds(gpuerg, recording):
    result = gpuerg.json("report", recording)
    assert result["joules"] == pytest.approx(3600)
    assert result["seconds"] == pytest.approx(36)
    assert result["mean_watts"] == pytest.approx(100)
    assert result["co2_grams"] == pytest.approx(0.5)
    assert result["method"] == "counter"
    assert result["sensor_calibration_error"] == 0.05
    assert result["command"] == ["train", "--fast"]
    assert result["started"] == "1970-01-02T00:00:00Z"
    assert (result["exit_code"], result["cpu"]) == (3, None)
    assert [(d["unique_id"], d["pci"]) for d in result["devices"]] == [("GPU-1", "0000:09:00.0")]
    other = gpuerg.json("report", "--carbon-intensity", 40, recording)
    assert other["co2_grams"] == pytest.approx(0.04)


def test_a_region_that_arrives_late_gets_all_its_energy(gpuerg, recording):
    regions = gpuerg.json("report", recording)["regions"]
    assert [(r["label"], r["count"]) for r in regions] == [("epoch", 1), ("step", 2)]
    assert [r["joules"] for r in regions] == pytest.approx([3000, 500], rel=0.01)


def test_text_and_csv(gpuerg, recording):
    text = gpuerg("report", recording).stdout
    for part in ("train --fast", "3.60 kJ ±", "1.00 Wh", "about 5%", "exit status 3", "epoch"):
        assert part in text
    rows = list(csv.DictReader(io.StringIO(gpuerg("report", "--format=csv", recording).stdout)))
    assert [row["scope"] for row in rows] == ["total", "gpu", "region", "region"]
    assert float(rows[0]["joules"]) == pytest.approx(3600)


def add_twin(recording, kind):
    edit(
        recording,
        f"""CREATE TEMP TABLE twin AS SELECT * FROM devices;
        UPDATE twin SET id = 1, kind = '{kind}', name = 'Twin', unique_id = 'T', pci = NULL;
        INSERT INTO devices SELECT * FROM twin;
        INSERT INTO readings SELECT NULL, 1, kind, start_seconds, end_seconds, value / 2
        FROM readings;""",
    )


def test_gpus_add_up_and_one_can_be_selected(gpuerg, recording):
    add_twin(recording, "gpu")
    assert gpuerg.json("report", recording)["joules"] == pytest.approx(5400)
    twin = gpuerg.json("report", "--device", "twin", recording)
    assert (twin["joules"], twin["regions"]) == (pytest.approx(1800), [])
    assert "matches 0" in gpuerg("report", "--device", "other", recording, status=1).stderr


def test_the_processor_is_never_added_to_the_gpus(gpuerg, recording):
    add_twin(recording, "cpu")
    result = gpuerg.json("report", recording)
    assert (result["joules"], result["cpu"]["joules"]) == pytest.approx((3600, 1800))
    assert len(result["devices"]) == 1


def test_what_a_later_release_adds_is_passed_over(gpuerg, recording):
    before = gpuerg.json("report", recording)
    edit(
        recording,
        """CREATE TABLE later (x); ALTER TABLE spans ADD COLUMN stream;
        INSERT INTO metadata VALUES ('later', 4); INSERT INTO labels VALUES (3, 'kernel', 'k');
        INSERT INTO spans VALUES (NULL, 0, 3, 1005, 1006, 7, 1);
        INSERT INTO readings VALUES (NULL, 0, 99, 1036, 1036, 1);""",
    )
    assert gpuerg.json("report", recording) == before


def test_every_kind_of_reading_that_the_library_has_is_read(gpuerg, recording):
    header = Path(__file__).resolve().parents[2] / "include" / "gpuerg" / "analysis.h"
    kinds = re.findall(r"ERG_READING_\w+ = (\d+)", header.read_text())
    assert len(kinds) >= 13
    edit(recording, "INSERT INTO readings VALUES (-1, 0, 0, 1e300, 1e300, 0)")
    for kind in kinds:
        edit(recording, f"UPDATE readings SET kind = {kind} WHERE id = -1")
        assert "times make no sense" in gpuerg("report", recording, status=1).stderr, kind


def test_names_cannot_reach_the_terminal_or_a_spreadsheet(gpuerg, recording):
    edit(
        recording,
        """UPDATE labels SET name = '=cmd,"x"' || char(27, 10) || CAST(x'ff' AS TEXT) WHERE id = 1;
        UPDATE labels SET name = '日本語' WHERE id = 2;
        UPDATE devices SET name = char(27) || ']0;title';""",
    )
    assert gpuerg.json("report", recording)["regions"][1]["label"] == '=cmd,"x"\x1b\n\\xff'
    text = gpuerg("report", recording).stdout
    assert "\x1b" not in text
    wide, narrow = (line for line in text.splitlines() if line.startswith(("  日", "  =")))
    assert wide.index("0000:09") + len("日本語") == narrow.index("0000:09")
    rows = list(csv.DictReader(io.StringIO(gpuerg("report", "--format=csv", recording).stdout)))
    assert rows[-1]["label"] == '\'=cmd,"x"\\x1b\\x0a\\xff'


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PRAGMA user_version = 2", "use a newer gpuerg"),
        ("PRAGMA application_id = 0", "not a gpuerg recording"),
        ("DROP TABLE readings", "damaged"),
        ("ALTER TABLE readings DROP COLUMN value", "damaged"),
        ("UPDATE readings SET device = 5 WHERE id = 9", "damaged"),
        ("UPDATE readings SET start_seconds = 1e300 WHERE id = 9", "damaged"),
        ("UPDATE spans SET end_seconds = 'soon'", "damaged"),
        ("UPDATE devices SET id = 4", "damaged"),
        ("UPDATE metadata SET value = 5 WHERE key = 'stop_seconds'", "damaged"),
        (
            """DROP TABLE warnings; CREATE VIEW warnings AS WITH RECURSIVE r(code) AS
            (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT code, 1 message, 1 rowid FROM r""",
            "damaged",
        ),
        (
            """DROP TABLE warnings; CREATE TABLE warnings (code, message AS (code || code));
            INSERT INTO warnings VALUES ('a')""",
            "a column is generated",
        ),
        ("UPDATE labels SET name = printf('%.*c', 300000, 'a')", "a value is longer"),
    ],
)
def test_an_unsound_recording_is_refused(gpuerg, recording, script, cause):
    edit(recording, script)
    done = gpuerg("report", recording, status=1)
    assert done.stdout == ""
    assert cause in done.stderr


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE metadata SET value = 9e9 WHERE key = 'stop_seconds'",
        "UPDATE readings SET start_seconds = 9e9, end_seconds = 9e9 WHERE id = 300",
        "UPDATE spans SET start_seconds = -9e9, end_seconds = 9e9",
        "UPDATE devices SET counter_period_seconds = 1e-300, counter_lag_seconds = 1e300",
        "UPDATE devices SET counter_period_seconds = NULL, has_history = 1",
        "UPDATE readings SET value = 9e999 WHERE id % 7 = 0",
        "UPDATE readings SET kind = 4, value = -1e300 WHERE id % 7 = 0",
    ],
)
def test_absurd_values_neither_hang_nor_crash_it(gpuerg, recording, script):
    edit(recording, script)
    done = gpuerg("report", recording, status=None)
    assert done.returncode == 0 or done.stderr.startswith("gpuerg: cannot read")


def test_a_long_command_line_is_read(gpuerg, recording):
    word = "json_array(printf('%.*c', 2000000, 'a'))"
    edit(recording, f"UPDATE metadata SET value = {word} WHERE key = 'command'")
    assert gpuerg.json("report", recording)["command"] == ["a" * 2000000]


def test_pages_that_share_their_children_do_not_hang_it(gpuerg, recording):
    """Five inner pages, each with 200 links to the next, give 200^5 copies of one leaf."""
    edit(recording, "DELETE FROM readings WHERE id > 1; UPDATE readings SET kind = 9")
    with contextlib.closing(sqlite3.connect(recording)) as database:
        [(leaf,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'readings'")
        [(size,)] = database.execute("PRAGMA page_size")
    data = bytearray(recording.read_bytes())
    child, links = leaf, 200
    for _ in range(5):
        cell_at = size - 8
        header = struct.pack(">BHHHBI", 5, 0, links, cell_at, 0, child)
        page = (header + struct.pack(">H", cell_at) * links).ljust(cell_at, b"\0")
        data += page + struct.pack(">IB3x", child, 1)
        child = len(data) // size
    data[28:32] = struct.pack(">I", child)  # the number of pages
    recording.write_bytes(data)
    edit(
        recording,
        f"""PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET rootpage = {child} WHERE name = 'readings'""",
    )
    assert "more rows than a file of its size" in gpuerg("report", recording, status=1).stderr


def test_random_damage_never_crashes_it(gpuerg, recording):
    sound = recording.read_bytes()
    generator = random.Random(1)
    for _ in range(60):
        damaged = bytearray(sound)
        for _ in range(12):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        recording.write_bytes(damaged)
        done = gpuerg("report", recording, status=None)
        assert done.returncode == 0 or done.stderr.startswith("gpuerg: cannot read")


def test_other_files_are_refused(gpuerg, tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to look for a header\n" * 9)
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "fifo")
    for name, cause in [
        ("text", "not a gpuerg recording"),
        ("empty", "not a gpuerg recording"),
        ("fifo", "not a regular file"),
        (".", "not a regular file"),
        (":memory:", "No such file"),
    ]:
        assert cause in gpuerg("report", name, status=1).stderr
    assert "one recording" in gpuerg("report", status=2).stderr


def test_a_pipe_in_place_of_the_journal_does_not_hang_it(gpuerg, recording):
    os.mkfifo(f"{recording}-journal")
    assert "not a regular file" in gpuerg("report", recording, status=1).stderr


def test_a_write_that_was_cut_in_half_is_rolled_back(gpuerg, recording, tmp_path):
    before = gpuerg.json("report", recording)
    with contextlib.closing(sqlite3.connect(recording)) as database:
        database.executescript(
            """PRAGMA synchronous = OFF; PRAGMA cache_size = 1; BEGIN; DELETE FROM readings;
            INSERT INTO warnings VALUES ('padding', zeroblob(1000000));"""
        )
        for suffix in ("", "-journal"):
            shutil.copy(f"{recording}{suffix}", tmp_path / f"cut.db{suffix}")
    assert gpuerg.json("report", "cut.db") == before

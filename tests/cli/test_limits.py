"""Past each limit of docs/limits.md, the command refuses and names it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.results import edit

MEBIBYTE = 1 << 20
SAMPLES = Path(__file__).parents[1] / "compatibility" / "samples"
RESULT = {"schema": 1, "joules": 5, "joules_error": 1, "seconds": 2}
SEARCH = ["-p", "A=1", "--block", "1", "--grid", "1"]
# Each reads a file whose name is input.cu, with its limit in MiB and its exit status.
READERS = {
    "bench": (["bench", "input.cu", "--grid", 1, "--block", 1], 256, 1),
    "tune": (["tune", "input.cu", *SEARCH], 256, 1),
    "options": (["tune", "@input.cu"], 1, 1),
    "occupancy": (["occupancy", "--arch", "sm_90", "input.cu"], 256, 1),
    "compare": (["compare", "input.cu", "absent"], 256, 1),
    "carbon": (["run", "--carbon-file", "input.cu", "true"], 256, 125),
}
each_reader = pytest.mark.parametrize(("words", "limit", "status"), READERS.values(), ids=READERS)

# Announces the smallest ring, once more than the limit allows, and lives until that is noticed.
SENDERS = """
import contextlib, fcntl, os, socket, sqlite3, sys, time
ring = os.memfd_create("ring", os.MFD_ALLOW_SEALING)
os.write(ring, (1).to_bytes(8, sys.byteorder))
os.ftruncate(ring, 2 << 16)
fcntl.fcntl(ring, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
for _ in range(4097):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as channel:
        channel.connect("\\0" + os.environ["GPUERG_CHANNEL"])
        with contextlib.suppress(BrokenPipeError):
            socket.send_fds(channel, [b"x"], [ring])
database = sqlite3.connect("run.db", timeout=60)
while not database.execute("SELECT 1 FROM warnings WHERE code = 'senders_refused'").fetchall():
    time.sleep(0.1)
"""


def counting(last):
    return (
        f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {last})"
    )


@each_reader
def test_a_file_that_is_too_large(gpuerg, words, limit, status):
    with (gpuerg.folder / "input.cu").open("wb") as file:
        file.truncate(limit * MEBIBYTE + 1)
    assert f"limit of {limit} MiB" in gpuerg(*words, status=status).stderr


@each_reader
def test_a_device_or_a_folder_is_no_file(gpuerg, words, limit, status):
    path = gpuerg.folder / "input.cu"
    path.symlink_to("/dev/zero")
    assert "it is a device" in gpuerg(*words, status=status).stderr
    path.unlink()
    path.mkdir()
    assert "Is a directory" in gpuerg(*words, status=status).stderr


def test_a_fifo_that_nothing_writes_to(gpuerg):
    os.mkfifo(gpuerg.folder / "input.cu")
    started = [(gpuerg.start(*words), status) for words, _, status in READERS.values()]
    for process, status in started:
        assert "a FIFO that nothing writes to" in process.communicate(timeout=60)[1]
        assert process.returncode == status


def test_a_slow_pipe_is_waited_for(gpuerg):
    (gpuerg.folder / "a.json").write_text(json.dumps(RESULT))
    process = gpuerg.start("compare", "a.json", "/dev/stdin", stdin=subprocess.PIPE)
    time.sleep(2.5)
    assert "B / A:  1.000" in process.communicate(json.dumps(RESULT), timeout=60)[0]


def test_an_endless_pipe(gpuerg):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "limit of 1 MiB" in gpuerg("tune", "@-", stdin=endless.stdout, status=1).stderr


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("[" * 32 + "]" * 32, "limit of 32 levels"),
        ("[" + "0," * 1_000_000 + "0]", "the limit of 12 times its size"),
        (json.dumps([{"code": "a"}] * 1001), "than the limit of 1000"),
        (json.dumps([{"parameters": dict.fromkeys(range(65), 1)}]), "than the limit of 64"),
    ],
    ids=["depth", "values", "warnings", "parameters"],
)
def test_a_json_result(gpuerg, value, cause):
    (gpuerg.folder / "a.json").write_text(f'{{"schema": 1, "warnings": {value}}}')
    assert cause in gpuerg("compare", "a.json", "absent", status=1).stderr
    assert cause in gpuerg("report", "a.json", status=1).stderr


def test_brackets_in_a_string_are_no_nesting(gpuerg):
    (gpuerg.folder / "a.json").write_text(json.dumps(RESULT | {"host": '\\"' + "[" * 99}))
    assert gpuerg.json("compare", "a.json", "a.json")["ratio"] == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            counting(1024) + "INSERT INTO devices (id, kind) SELECT n, 'gpu' FROM numbers",
            "more devices than the limit of 1024",
        ),
        (
            counting(1000) + "INSERT INTO metadata SELECT 'key' || n, n FROM numbers",
            "more rows of metadata than the limit of 1000",
        ),
        (
            counting(1001) + "INSERT INTO warnings SELECT 'code', 'x' || n FROM numbers",
            "more warnings than the limit of 1000",
        ),
        ("UPDATE labels SET name = hex(zeroblob(132000))", "limit of 257 KiB"),
        ("INSERT INTO metadata VALUES ('a', hex(zeroblob(17 << 20)))", "32 MiB"),
        (
            "INSERT INTO metadata VALUES ('profile', 'trace');"
            "ALTER TABLE devices ADD architecture;"
            "CREATE TABLE kernels (id INTEGER PRIMARY KEY, device DEFAULT 0, kind, label,"
            "replay_key, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers,"
            "static_shared_bytes, dynamic_shared_bytes);"
            + counting(1_000_001)
            + "INSERT INTO kernels (id) SELECT n - 1 FROM numbers",
            "more kernels than the limit of 1000000",
        ),
    ],
    ids=["devices", "metadata", "warnings", "label", "value", "kernels"],
)
def test_a_recording(gpuerg, recording, script, cause):
    edit(recording, script)
    assert cause in gpuerg("report", recording, status=1).stderr


def test_a_label_that_escaping_made_too_long_is_cut_short(gpuerg, recording):
    edit(recording, "UPDATE labels SET name = '" + "\\xff" * 4096 + "' WHERE name = 'epoch'")
    label = gpuerg.json("report", recording)["regions"][0]["label"]
    assert label.endswith("…") and len(label.encode()) == 4096


@pytest.mark.parametrize(
    ("before", "row", "count", "cause"),
    [
        ("", "2024,50\n", 2_000_001, "line 2000002: there are more rows than the limit of 2000000"),
        ("", "2024,50" + ",x" * 1023, 1, "line 2: it has more cells than the limit of 1024"),
        ("a note\n" * 10_000, "2024,50\n", 1, "within the first 64 KiB"),
    ],
    ids=["rows", "columns", "header"],
)
def test_a_carbon_file(gpuerg, recording, before, row, count, cause):
    if count > 1 and os.getenv("TEST_SANITIZER"):
        pytest.skip("it takes minutes with a sanitizer")
    (gpuerg.folder / "grid.csv").write_text(before + "year,gCO2/kWh\n" + row * count)
    assert cause in gpuerg("report", "--carbon-file", "grid.csv", recording, status=1).stderr


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["run", "--runs", 10001, "true"], 125, "limit of 10000"),
        (["profile", "--warmup-runs", 10001, "true"], 125, "limit of 10000"),
        (["watch", "--interval", "10001h"], 2, "limit of 10000h"),
        (["bench", *["-DA"] * 4097], 2, "4096 options"),
        (["report", *["a"] * 100_001], 2, "more files than the limit of 100000"),
        (["tune", "-p", "A=1:4097"], 2, "up to 4096"),
        (["tune", "-a", "f64[1000000G]"], 2, "limit of this machine's memory"),
    ],
)
def test_the_command_line(gpuerg, words, status, cause):
    assert cause in gpuerg(*words, status=status).stderr


def test_too_many_senders_at_once(h100):
    result = h100.json("run", "--record", "run.db", sys.executable, "-c", SENDERS)
    [warning] = [each for each in result["warnings"] if each["code"] == "senders_refused"]
    assert "limit of 4096" in warning["message"] and result["lost_spans"] == 0


ROW = '{"joules":1,"joules_error":1,"seconds":1,"name":"%d","symbol":"%d"},'


@pytest.mark.skipif(bool(os.getenv("TEST_SANITIZER")), reason="a sanitizer has its own memory")
@pytest.mark.parametrize(
    ("key", "item"),
    [
        ("x", "{},"),
        ("x", "[],"),
        ("x", "1,"),
        ("x", '{"%d":%d},'),
        ("command", '"%d%d",'),
        ("kernels", "null,"),
        ("kernels", '{"name":"%d","path":"%d"},'),
        ("kernels", ROW),
        ("nodes", '{"cpu":{},"ranks":[%d,%d]},'),
        ("regions", '{"warnings":[{"code":"%d"},{"code":"a%d"}]},'),
    ],
)
def test_json_of_any_shape_takes_at_most_20_times_its_size(gpuerg, key, item):
    items = (item % (i, i) if "%" in item else item for i in range(2_000_000 // len(item)))
    path = gpuerg.folder / "a.json"
    path.write_text(f'{{"schema":1,"joules":1,"{key}":[{"".join(items)}0]}}')
    for words in (("report", "-o", "b.json", path), ("compare", path, path)):
        assert peak_bytes(gpuerg, *words) < 20 * path.stat().st_size


def peak_bytes(gpuerg, *words):
    """By GNU time, since a child starts with the peak of the process that forked it."""
    done = subprocess.run(
        ["time", "-f", "%M", gpuerg.path, *words], cwd=gpuerg.folder, capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stderr
    return 1024 * int(done.stderr.split()[-1])


@pytest.mark.parametrize("sample", ["profile.json", "job.json"])
def test_a_large_result_is_read_however_tightly_it_is_written(gpuerg, sample):
    result = json.loads((SAMPLES / sample).read_text())
    result["kernels"] = [result["kernels"][0] | {"symbol": f"k{i}"} for i in range(20_000)]
    (gpuerg.folder / "a.json").write_text(json.dumps(result, separators=(",", ":")))
    assert len(gpuerg.json("compare", "a.json", "a.json")["kernels"]) == 20_000

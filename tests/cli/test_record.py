"""`run --record`: the file, and the regions that programs send to it."""

import contextlib
import fcntl
import json
import os
import resource
import signal
import sqlite3
import subprocess
import time

import pytest
from support.results import codes, query

GPU = "GPU-fa4e0000-1111-2222-3333-444444444400"


@pytest.fixture
def sender(h100):
    return h100.build / "tests" / "bin" / "region_sender"


def test_report_repeats_the_run_and_the_monitor_agrees(h100, sender, tmp_path):
    bursts = ["burst", "a", 0.5, 100, "burst", "b", 0.4, 400, "burst", "a", 0.5, 100]
    result = h100.json("run", "--record", "a.db", sender, *bursts)
    assert [path.name for path in tmp_path.iterdir()] == ["a.db"]
    assert h100.use_fakes("nvml", gpus="").json("report", "a.db") == result
    regions = {region["label"]: region for region in result["regions"]}
    for label, count, joules in [("a", 2, 100), ("b", 1, 160)]:
        assert regions[label]["count"] == count
        truth = joules + 120 * regions[label]["seconds"]
        assert regions[label]["joules"] == pytest.approx(truth, rel=0.05)
    # The totals come from the live monitor.
    [(joules, seconds)] = query(
        tmp_path / "a.db", "SELECT sum(joules), sum(end_seconds - start_seconds) FROM totals"
    )
    assert (joules, seconds) == pytest.approx((result["joules"], result["seconds"]), rel=0.002)
    assert "Region" in h100("report", "a.db").stdout


def test_the_schema_is_the_first_versions(h100, recording, tmp_path):
    h100("run", "--record", "a.db", "true")
    columns = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table'"""
    assert set(query(recording, columns)) <= set(query(tmp_path / "a.db", columns))
    metadata = dict(query(tmp_path / "a.db", "SELECT key, value FROM metadata"))
    assert json.loads(metadata["command"]) == ["true"]
    assert metadata["host"] == os.uname().nodename
    assert metadata["start_unix_seconds"] == pytest.approx(time.time(), abs=120)


def test_a_run_without_a_sensor_is_recorded_too(gpuerg):
    result = gpuerg.json("run", "--record", ":memory:", "false", status=1)
    assert codes(result) == {"no_sensor"}
    assert gpuerg.json("report", ":memory:") == result


def test_it_never_replaces_a_file(h100, tmp_path):
    (tmp_path / "kept").write_text("kept")
    (tmp_path / "link").symlink_to("elsewhere")
    for name in ("kept", "link"):
        assert "never replaces" in h100("run", "--record", name, "true", status=125).stderr
    assert (tmp_path / "kept").read_text() == "kept"
    assert not (tmp_path / "elsewhere").exists()


def test_kill_leaves_what_was_written(h100, tmp_path, wait_until):
    process = h100.start("run", "--record", "a.db", "sh", "-c", "echo; exec sleep 600")
    process.stdout.readline()
    wait_until(lambda: query(tmp_path / "a.db", "SELECT count(*) >= 2 FROM totals") == [(1,)])
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    result = h100.json("report", "a.db")
    assert "cut_off" in codes(result)
    assert result["exit_code"] is None
    assert result["seconds"] > 1
    assert result["mean_watts"] == pytest.approx(120, rel=0.02)


def test_a_reader_does_not_cost_the_run_its_rows(h100, tmp_path):
    process = h100.start("run", "--record", "a.db", "sh", "-c", "echo; cat", stdin=subprocess.PIPE)
    process.stdout.readline()
    with contextlib.closing(sqlite3.connect(tmp_path / "a.db", timeout=60)) as database:
        database.executescript("BEGIN; SELECT count(*) FROM readings;")
        time.sleep(2.5)
    process.stdin.close()
    assert process.wait() == 0
    result = h100.json("report", "a.db")
    assert result["coverage"] == pytest.approx(1)
    assert "cut_off" not in codes(result)


@pytest.mark.parametrize("attempt", range(5))
def test_a_reader_that_awaits_the_file_does_not_stop_the_run(h100, tmp_path, attempt):
    process = h100.start("run", "--record", "a.db", "true")
    path = tmp_path / "a.db"
    while not path.exists() and process.poll() is None:
        continue
    with path.open("rb", buffering=0) as file:
        fcntl.lockf(file, fcntl.LOCK_SH, 510, 2**30 + 2)  # as SQLite's readers do, but sooner
        time.sleep(0.2)
    assert process.wait() == 0, process.stderr.read()


def test_a_full_disk_stops_neither_the_program_nor_the_measurement(h100, sender):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    script = f"for i in 1 2 3 4 5 6 7 8; do {sender} flood {GPU} 1500; sleep 0.3; done"
    result = h100.json(
        "run", "--record", "a.db", "sh", "-c", script, status=125, preexec_fn=limit_files
    )
    assert result["exit_code"] == 0
    assert result["mean_watts"] == pytest.approx(120, rel=0.02)
    assert "recording_failed" in codes(result)
    assert "cut_off" in codes(h100.json("report", "a.db"))


def test_regions_survive_forks_and_kills(h100, sender, tmp_path):
    steps = ["flood", GPU, 5, "fork", "flood", GPU, 7, "flood", "elsewhere", 1, "kill"]
    result = h100.json("run", "--record", "a.db", sender, *steps, status=137)
    assert (result["regions"][0]["count"], result["lost_spans"]) == (19, 0)
    assert "regions_unmeasured" in codes(result)
    counts = query(tmp_path / "a.db", "SELECT count(*) FROM spans GROUP BY pid ORDER BY 1")
    assert counts == [(7,), (12,)]


def test_a_stalled_receiver_holds_no_sender_up_and_counts_its_losses(
    h100, sender, tmp_path, wait_until
):
    # The limit shrinks the sender's ring, which the last flood then wraps around.
    script = f"""ulimit -f 1024; exec {sender} touch ready wait stalled flood {GPU} 20000
        touch flooded wait drained flood {GPU} 2000""".replace("\n", "")
    process = h100.start("run", "--json", "--record", "a.db", "sh", "-c", script)
    wait_until((tmp_path / "ready").exists)
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    (tmp_path / "stalled").touch()
    wait_until((tmp_path / "flooded").exists)
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: query(tmp_path / "a.db", "SELECT count(*) > 0 FROM spans") == [(1,)])
    [(before,)] = query(tmp_path / "a.db", "SELECT count(*) FROM spans")
    (tmp_path / "drained").touch()
    result = json.loads(process.stderr.read())
    assert "regions_lost" in codes(result)
    assert result["regions"][0]["count"] == before + 2000 == 22000 - result["lost_spans"]


def test_a_sender_outlives_its_receiver(h100, sender, tmp_path, wait_until):
    steps = ["flood", GPU, 1, "touch", "ready", "wait", "gone", "fork", "flood", GPU, 9]
    process = h100.start(
        "run", "--record", "a.db", "sh", "-c", '"$@"; echo $?', "-", sender, *steps
    )
    wait_until((tmp_path / "ready").exists)
    process.kill()
    process.wait()
    (tmp_path / "gone").touch()
    assert process.stdout.read() == "0\n"

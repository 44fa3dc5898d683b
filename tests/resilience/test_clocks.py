"""A step of the wall clock, a suspend, and a process that is stopped."""

import json
import os
import signal
import time
from datetime import datetime, timedelta, timezone

import pytest
from support.results import codes

HOUR = 3600


def assert_idled(result):
    """The time that a sensor did not show may be left out, but only with a warning."""
    assert result["mean_watts"] == pytest.approx(120, rel=0.03)
    assert result["peak_watts"] < 150
    assert result["seconds"] < 120
    assert result["joules"] == pytest.approx(120 * result["seconds"] * result["coverage"], rel=0.03)
    assert result["coverage"] == 1 or "sensor_gap" in codes(result)


@pytest.mark.parametrize("gpus", ["idle=120", "no_counter"])
def test_steps_of_the_wall_clock_change_no_figure(h100, wrap, clock, gpus):
    h100.use_fakes("nvml", gpus=gpus)
    started = time.time()
    run = wrap("run", "--record", "a.db", script="cat; date +%s")
    for seconds in (HOUR, -HOUR):
        time.sleep(1.2)
        clock.shift(stepped=seconds)
    time.sleep(2)
    result = run.finish()
    assert int(run.output) == pytest.approx(started - HOUR, abs=10)
    assert_idled(result)
    assert result["coverage"] == 1 if gpus == "idle=120" else result["coverage"] > 0.3
    assert "suspended" not in codes(result)
    assert h100.json("report", "a.db") == result


@pytest.mark.parametrize("shift", ["stepped", "suspended"])
def test_kernels_keep_their_times(wrap, traced_program, clock, shift):
    run = wrap("profile", script=f"{traced_program} repeat:30 kernel:k:0.1:300 sync end")
    for count in range(1, 7):
        time.sleep(0.43)
        clock.shift(**{shift: count * HOUR})
    result = run.finish()
    [kernel] = result["kernels"]
    assert (kernel["calls"], kernel["seconds"]) == (30, pytest.approx(3))
    assert kernel["mean_watts"] == pytest.approx(420, rel=0.15)
    assert result["seconds"] < 120


def test_ranks_are_merged_across_a_step(h100, wrap, clock):
    first = wrap("run", "--record", "a.db")
    clock.shift(stepped=HOUR)
    second = wrap("run", "--record", "b.db")
    time.sleep(2)
    parts = [first.finish(), second.finish()]
    merged = h100.json("report", "--mix-jobs", "a.db", "b.db")
    assert merged["seconds"] < sum(part["seconds"] for part in parts) - 1.9
    assert merged["joules"] == pytest.approx(120 * merged["seconds"], rel=0.05)


@pytest.mark.parametrize("gpus", ["suspended_watts=20", "suspended_watts=20,no_samples,no_power"])
def test_what_a_counter_adds_in_a_suspend_is_left_out(h100, wrap, clock, gpus):
    h100.use_fakes("nvml", gpus=gpus)
    run = wrap("run", "--record", "a.db")
    time.sleep(1.5)
    clock.shift(suspended=30)
    time.sleep(3)
    result = run.finish()
    assert_idled(result)
    assert "suspended" in codes(result)
    assert h100.json("report", "a.db") == result


def test_energy_after_a_suspend_has_the_carbon_of_its_own_time(h100, wrap, clock):
    now = datetime.now(timezone.utc)
    rows = [
        f"{now + timedelta(hours=hours):%Y-%m-%d %H}:00,{100 if hours < 3 else 900}\n"
        for hours in range(-1, 9)
    ]
    (h100.folder / "grid.csv").write_text("Datetime (UTC),gCO2/kWh\n" + "".join(rows))
    run = wrap("run", "--record", "a.db", "--carbon-file", "grid.csv")
    time.sleep(2.5)
    clock.shift(suspended=5 * HOUR)
    time.sleep(4)
    for result in (run.finish(), h100.json("report", "--carbon-file", "grid.csv", "a.db")):
        assert 300 < result["co2_grams_per_kwh"] < 900


def stop_for(process, seconds):
    os.killpg(process.pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.killpg(process.pid, signal.SIGCONT)


@pytest.mark.parametrize(("gpus", "is_whole"), [("idle=120", True), ("no_counter", False)])
def test_a_counter_covers_a_stop_and_samples_leave_a_gap(h100, wrap, gpus, is_whole):
    h100.use_fakes("nvml", gpus=gpus)
    run = wrap("run", "--record", "a.db")
    time.sleep(1)
    stop_for(run.process, 4)
    time.sleep(0.5)
    result = run.finish()
    assert_idled(result)
    assert (result["coverage"] == 1) == is_whole


def test_a_stop_gives_a_benchmark_no_confident_wrong_figure(h100):
    (h100.folder / "k.ptx").write_text(
        ".version 7.0\n.target sm_70\n.address_size 64\n"
        "// fake: seconds=0.001 watts=300\n.visible .entry k() { ret; }\n"
    )
    options = ["--grid", 1, "--block", 1, "--min-time", "4s", "--max-time", "5s", "--json"]
    process = h100.start("bench", "k.ptx", *options)
    time.sleep(2)
    stop_for(process, 2.5)
    result = json.loads(process.communicate(timeout=120)[0])
    assert abs(result["joules"] - 0.42) <= result["joules_error"]
    assert "sensor_gap" not in codes(result)

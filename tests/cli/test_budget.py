"""`run --budget`, and the GPUs that a total leaves out."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.results import codes

# Each process says who it is, and the last one leaves the process group.
FAMILY = """
import os, signal, sys, time
def note(name):
    with open("log", "a") as log:
        log.write(f"{name} {os.getpid()}\\n")
def end(*_):
    note("term")
    if sys.argv[1] == "obey":
        os._exit(0)
signal.signal(signal.SIGTERM, end)
if os.fork() == 0 and os.fork() == 0:
    os.setsid()
    note("up")
    start = time.monotonic() + 0.5
    with open(os.environ["FAKE_GPU_LOAD"], "a") as load:
        load.write(f"0 {start} inf 600\\n")
else:
    note("up")
time.sleep(100)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[-1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(("command", "budget"), [("run", "0.06kJ"), ("profile", "0.016666667Wh")])
def test_the_budget_ends_the_program_and_reports(h100, command, budget):
    result = h100.json(command, "--budget", budget, "--record", "a.db", "sleep", 100, status=124)
    assert result["budget_joules"] == pytest.approx(60)
    assert result["joules"] >= 59 and result["budget_reached_seconds"] >= 59 / 120
    assert result["signal"] == signal.SIGTERM and "budget_reached" in codes(result)
    assert h100.json("report", "a.db")["budget_reached_seconds"] == result["budget_reached_seconds"]


@pytest.mark.parametrize(("manner", "grace"), [("obey", "50s"), ("ignore", "1.5s")])
def test_the_whole_family_ends(h100, manner, grace):
    h100.use_fakes("nvml", gpus="idle=1")
    program = [sys.executable, "-c", FAMILY, manner]
    result = h100.json("run", "--budget", "300J", "--grace", grace, *program, status=124)
    log = [line.split() for line in (h100.folder / "log").read_text().splitlines()]
    started = {pid for name, pid in log if name == "up"}
    assert len(started) == 3 and {pid for name, pid in log if name == "term"} == started
    assert not any(is_running(pid) for pid in started)
    assert result["signal"] == (signal.SIGKILL if manner == "ignore" else None)
    assert "descendants_running" not in codes(result)


def test_the_pipeline_around_it_lives(h100):
    script = f"({h100.path} run --budget 30J sleep 100; echo $?) | cat; echo after"
    done = subprocess.run(
        ["sh", "-c", script],
        env=h100.env,
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
        start_new_session=True,
    )
    assert done.stdout.split() == ["124", "after"]
    assert "the budget of 30" in done.stderr


def test_a_program_within_its_budget_keeps_its_status(h100):
    result = h100.json("run", "--budget", "1kWh", "sh", "-c", "exit 3", status=3)
    assert (result["budget_joules"], result["budget_reached_seconds"]) == (3.6e6, None)


@pytest.mark.parametrize("fault", ["fail_from", "block_from"])
def test_time_that_a_sensor_misses_counts_at_the_power_limit(h100, fault):
    h100.use_fakes("nvml", gpus=f"idle=10,limit=500,{fault}=1")
    result = h100.json("run", "--budget", "1kJ", "sleep", 100, status=124)
    assert result["budget_reached_seconds"] < 6  # at the mean power it would be 100 s


@pytest.mark.parametrize("fault", ["counter_scale=0.5", "no_counter,false_watts=0.0001"])
def test_a_sensor_that_reads_low_lets_nothing_be_overspent(h100, fault):
    h100.use_fakes("nvml", gpus=f"idle=250,{fault}")
    result = h100.json("run", "--budget", "1kJ", "sleep", 20, status=124)
    assert result["budget_reached_seconds"] < 4.4


def test_runs_share_the_charge_for_missed_time(h100):
    h100.use_fakes("nvml", gpus="idle=10,limit=500,fail_from=0.5")
    h100("run", "--budget", "1kJ", "--runs", 8, "sleep", 1.5, status=124)


@pytest.mark.parametrize("ending", ["budget", "signal"])
def test_no_descendant_outlives_the_budget(h100, wait_until, ending):
    budget = "200J" if ending == "budget" else "1kWh"
    process = h100.start(
        "run", "--budget", budget, "sh", "-c", "trap '' HUP; sleep 1000 & echo $$ $!"
    )
    parent, orphan = process.stdout.readline().split()
    if ending == "signal":
        wait_until(lambda: not is_running(parent))
        process.send_signal(signal.SIGHUP)
    assert process.wait(120) == (124 if ending == "budget" else 0)
    assert not is_running(orphan)


def test_the_program_does_not_outlive_a_killed_budget(h100, wait_until):
    process = h100.start("run", "--budget", "1kWh", "sh", "-c", "echo $$; exec sleep 1000")
    program = process.stdout.readline().strip()
    process.kill()
    wait_until(lambda: not is_running(program))


@pytest.mark.parametrize("gpus", ["", "no_sensor"])
def test_without_a_sensor_nothing_starts(gpuerg, gpus):
    done = gpuerg.use_fakes("nvml", gpus=gpus)(
        "run", "--budget", "5J", "--record", "a.db", "touch", "ran", status=125
    )
    assert "--budget needs a sensor" in done.stderr and "nvml" in done.stderr
    assert not any(gpuerg.folder.iterdir())


@pytest.mark.parametrize("budget", ["0", "-5J", "5W", "5mJ", "nan", "1e999J"])
def test_a_budget_that_is_no_energy(h100, budget):
    assert "kWh" in h100("run", "--budget", budget, "true", status=125).stderr


def test_an_unreadable_gpu_beside_a_readable_one_is_named(h100):
    h100.use_fakes("nvml", "cuda", gpus="idle=100;no_sensor")
    result = h100.json("run", "true")
    (warning,) = (w for w in result["warnings"] if w["code"] == "gpu_unreadable")
    assert "0000:11:00.0" in warning["message"] and len(result["devices"]) == 1
    assert "gpu_unreadable" not in codes(
        h100.json("run", "true", env={"CUDA_VISIBLE_DEVICES": "0"})
    )
    assert "0000:11:00.0" in h100("run", "--budget", "1MJ", "true", status=125).stderr
    h100("run", "--budget", "1MJ", "--device", 0, "true")


@pytest.mark.skipif(os.getenv("TEST_SANITIZER") == "tsan", reason="TSan writes a file at start")
def test_an_unknown_cuda_order_is_a_warning(h100):
    def forbid_files():  # the helper that asks CUDA is written to one
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    h100.use_fakes("nvml", "cuda", gpus="name=A100;name=H100")
    env = {"CUDA_VISIBLE_DEVICES": "0"}
    assert "order is unknown" not in h100("run", "true", env=env).stderr
    assert "order is unknown" in h100("run", "true", env=env, preexec_fn=forbid_files).stderr

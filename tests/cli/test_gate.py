"""`compare --max-increase` passes only runs that succeeded, are whole and cover the same GPUs."""

import json
import os
import signal
import time

import pytest

pytestmark = pytest.mark.usefixtures("clock")

ONE, TWO = "idle=100", "idle=100;idle=100"


def run(gpuerg, name, gpus, *words):
    gpuerg.use_fakes("nvml", "cuda", gpus=gpus)
    gpuerg("run", "-o", f"{name}.json", "--record", f"{name}.db", *words, status=None)


def assert_fails(gpuerg, cause, kinds=("json", "db")):
    for kind in kinds:
        for files, side in ((("a.json", f"b.{kind}"), "B"), ((f"b.{kind}", "a.json"), "A")):
            done = gpuerg("compare", "--max-increase", "900%", *files, status=1)
            (verdict,) = (line for line in done.stdout.splitlines() if line.startswith("Failed:"))
            assert cause in verdict and ("GPUs" in cause or f"{side}: " in verdict)
            result = gpuerg.json("compare", "--max-increase", "900%", *files, status=1)
            assert (result["passed"], result["regression"]) == (False, None)
            assert cause in gpuerg.json("compare", *files)["unfair"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sh", "-c", "sleep 1; exit 1"], "exit status 1"),
        (["sh", "-c", "sleep 1; kill -9 $$"], "signal 9"),
        (["--budget", "150J", "sleep", 9], "budget"),
        (["--budget", "150J", "sh", "-c", "trap 'exit 0' TERM; sleep 9 & wait"], "budget"),
    ],
)
def test_a_run_that_did_not_succeed(gpuerg, words, cause):
    run(gpuerg, "a", ONE, "sleep", 3)
    run(gpuerg, "b", ONE, *words)
    assert_fails(gpuerg, cause)


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_a_run_that_ended_in_good_order_on_a_signal(gpuerg, name):
    run(gpuerg, "a", ONE, "sleep", 3)
    script = f"trap 'exit 0' {name}; kill -{name} $PPID; while :; do sleep 0.1; done"
    run(gpuerg, "b", ONE, "sh", "-c", f"sleep 1; {script}")
    assert_fails(gpuerg, "a signal")


def test_one_rank_of_a_job_that_has_more_of_them(gpuerg):
    run(gpuerg, "a", ONE, "sleep", 2)
    gpuerg.env.update(TORCHELASTIC_RUN_ID="job", RANK="0", WORLD_SIZE="2")
    run(gpuerg, "b", ONE, "sleep", 1)
    assert_fails(gpuerg, "jobs' GPUs")
    assert gpuerg.json("compare", "--max-increase", "3%", "b.json", "b.db")["passed"]


def test_runs_that_ended_early(gpuerg):
    run(gpuerg, "a", ONE, "sleep", 1)
    run(gpuerg, "b", ONE, "--runs", 3, "sh", "-c", "sleep 1; mkdir once")
    assert_fails(gpuerg, "1 of 3 runs", ["json"])


def test_a_recording_that_was_cut_off(gpuerg):
    run(gpuerg, "a", ONE, "sleep", 3)
    process = gpuerg.start("run", "--record", "b.db", "sleep", 9)
    time.sleep(2.5)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    gpuerg("report", "-o", "b.json", "b.db")
    assert_fails(gpuerg, "cut off")


@pytest.mark.parametrize("others", ["", ";idle=100"])
def test_a_sensor_that_died(gpuerg, others):
    run(gpuerg, "a", ONE + others, "sleep", 3)
    run(gpuerg, "b", f"{ONE},fail_code=15,fail_from=2{others}", "sleep", 5)
    assert_fails(gpuerg, "energy is unknown")


@pytest.mark.parametrize("fault", ["counter_scale=0.5", "limit=30"])
def test_a_sensor_that_is_faulty(gpuerg, fault):
    run(gpuerg, "a", ONE, "sleep", 3)
    run(gpuerg, "b", f"{ONE},{fault}", "sleep", 5)
    assert_fails(gpuerg, "faulty")


@pytest.mark.parametrize(
    ("gpus", "options", "cause"),
    [
        (TWO, ["--device", 0], "same GPUs"),
        (f"{ONE};no_counter,no_power,no_samples", [], "left out of the total"),
        (f"{ONE};name=NVIDIA A100", [], "same GPUs"),
    ],
)
def test_other_gpus(gpuerg, gpus, options, cause):
    run(gpuerg, "a", TWO, "sleep", 3)
    run(gpuerg, "b", gpus, *options, "sleep", 3)
    assert_fails(gpuerg, cause)


def test_another_board_passes_only_on_another_machine(gpuerg):
    run(gpuerg, "a", TWO, "--device", 0, "sleep", 3)
    run(gpuerg, "b", TWO, "--device", 1, "sleep", 3)
    gate = ("compare", "--max-increase", "3%", "a.json", "b.json")
    assert "boards differ" in gpuerg.json(*gate, status=1)["unfair"]
    path = gpuerg.folder / "b.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"host": "another"}))
    result = gpuerg.json(*gate)
    assert (result["passed"], result["regression"], result["unfair"]) == (True, False, None)

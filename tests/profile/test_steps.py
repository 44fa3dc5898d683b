"""The step that a program repeats, and the gaps of its ranges. The fake board idles at 120 W."""

import contextlib
import lzma
import sqlite3
import sys
from pathlib import Path

import pytest
from python.conftest import sanitizer_settings
from support.results import codes

LAYERS = "repeat:4 kernel:attention:0.004:300 kernel:mlp:0.006:400 end"
STEP = f"kernel:embed:0.002:100 {LAYERS} kernel:loss:0.008:200 sync sleep:0.01"
STEP_JOULES = 0.002 * 100 + 4 * (0.004 * 300 + 0.006 * 400) + 0.008 * 200 + 0.06 * 120
START = "sleep:2 kernel:fill:0.3:200 sync"


def assert_holds(row, joules, within=0.03):
    assert abs(row["joules"] - joules) <= row["joules_error"] <= within * joules


def test_start_up_the_step_and_the_rest_add_up(cupti, program):
    # A step of just 60 ms keeps time with the samples, which rightly widens its error.
    steps = f"{START} repeat:60 {STEP} sleep:0.003 end sleep:1"
    result = cupti.json("profile", "--record", "run.db", *program(steps))
    step, startup, rest = result["steady_step"], result["startup"], result["rest"]
    assert (step["found_in"], step["repeats"], step["count"]) == ("launches", 60, 59)
    assert (step["calls"], step["kernel_seconds"]) == (10, pytest.approx(0.05, rel=0.01))
    assert_holds(step, STEP_JOULES + 120 * (step["seconds"] - 0.06))
    assert step["kernel_joules"] == pytest.approx(STEP_JOULES - 0.01 * 120, rel=0.03)
    assert_holds(startup, 120 * startup["seconds"] + 0.3 * 200, within=0.1)
    for key in ("joules", "seconds"):
        assert startup[key] + 59 * step[key] + rest[key] == pytest.approx(result[key])
    assert "59 of 60 steps" in cupti("report", "run.db").stdout
    (cupti.folder / "run.json").write_text(cupti("report", "--json", "run.db").stdout)
    assert cupti.json("report", "run.json")["steady_step"] == step


@pytest.mark.parametrize("delay", [0, 0.03, 0.06])
def test_a_few_steps_take_no_energy_from_the_work_beside_them(cupti, program, delay):
    step = "kernel:a:0.021:550 kernel:b:0.01:500"
    steps = f"sleep:{3 + delay} kernel:warm:0.03:550 repeat:12 {step} end sync sleep:3"
    found = cupti.json("profile", *program(steps))["steady_step"]
    joules = 0.021 * 550 + 0.01 * 500 + 120 * found["seconds"]
    assert abs(found["joules"] - joules) <= min(found["joules_error"], 0.01 * joules)


@pytest.mark.parametrize(
    ("steps", "repeats", "count", "calls"),
    [
        # Gradients that accumulate: the optimizer ends a step.
        (f"repeat:12 repeat:4 {STEP} end kernel:adam:0.02:200 end", 12, 11, 41),
        # Logging does not.
        (f"repeat:8 repeat:5 {STEP} end kernel:log:0.00001:0 end", 40, 39, 10),
        # Slow first steps are start-up.
        (f"repeat:3 {STEP} sleep:0.1 end repeat:30 {STEP} end", 33, 29, 10),
        # An evaluation and a checkpoint are the rest.
        (f"repeat:2 repeat:20 {STEP} end repeat:30 kernel:eval:0.01:300 end end", 40, 38, 10),
        (f"repeat:2 repeat:20 {STEP} end sleep:2 end", 40, 38, 10),
        # A wait that recurs is part of the step.
        (f"repeat:10 repeat:4 {STEP} end sleep:0.3 end", 40, 39, 10),
    ],
)
def test_which_cycle_is_the_step(cupti, program, steps, repeats, count, calls):
    step = cupti.json("profile", *program(steps))["steady_step"]
    assert (step["repeats"], step["count"], step["calls"]) == (repeats, count, calls)


@pytest.mark.parametrize(
    "steps",
    [
        "repeat:4 kernel:a:0.1:100 kernel:b:0.1:300 end",
        "repeat:100 kernel:a:0.01:100 end repeat:50 kernel:b:0.01:300 end",
        "repeat:20 kernel:a:0.001:100 kernel:b:0.001:100 end kernel:main:2:300",
    ],
)
def test_nothing_is_said_where_there_is_no_step(cupti, program, steps):
    assert not {"steady_step", "startup", "rest"} & set(cupti.json("profile", *program(steps)))


def test_a_compilers_trials_hide_no_step(cupti, program):
    steps = f"repeat:30 kernel:trial:0.05:300 end sync repeat:10 {STEP} end"
    assert "steady_step" not in cupti.json("profile", "--record", "run.db", *program(steps))
    with contextlib.closing(sqlite3.connect(cupti.folder / "run.db")) as database:
        database.executescript("""
            INSERT INTO labels VALUES (NULL, 'site', '(compiling)');
            INSERT INTO sites
                SELECT 1 + count(*), 0, (SELECT max(id) FROM labels), 0, 0, 0 FROM sites;
            UPDATE launches SET site = (SELECT max(id) FROM sites)
                WHERE end_seconds - start_seconds > 0.04;
        """)
    result = cupti.json("report", "run.db")
    assert (result["steady_step"]["repeats"], result["steady_step"]["calls"]) == (10, 10)
    assert result["startup"]["seconds"] > 1.5


def test_ranges_mark_the_steps_of_one_kernel(cupti, program):
    steps = "repeat:20 push:sweep repeat:3 kernel:k:0.03:300 end sync pop sleep:0.01 end"
    step = cupti.json("profile", *program(steps))["steady_step"]
    assert (step["found_in"], step["name"], step["calls"]) == ("ranges", "sweep", 3)
    assert_holds(step, 0.09 * 300 + 120 * step["seconds"], within=0.06)


def test_ranges_that_the_host_runs_through_far_ahead_mark_none(cupti, program):
    steps = "repeat:20 push:queue kernel:k:0.1:300 pop sleep:0.001 end"
    assert "steady_step" not in cupti.json("profile", *program(steps))


def test_regions_mark_the_steps_of_a_run(cupti):
    script = """
import time, gpuerg
time.sleep(1)
for epoch in range(6):
    with gpuerg.measure("epoch"):
        for batch in range(8):
            with gpuerg.measure("batch"):
                time.sleep(0.1)
            time.sleep(0.005)
"""
    environment = {"PYTHONPATH": str(cupti.build / "python"), **sanitizer_settings()}
    result = cupti.json("run", "--record", "run.db", sys.executable, "-c", script, env=environment)
    step = result["steady_step"]
    assert (step["found_in"], step["name"], step["repeats"]) == ("regions", "batch", 48)
    assert_holds(step, 0.105 * 120)
    assert step["kernel_joules"] is None


def test_a_real_loop_with_replays(gpuerg):
    packed = Path(__file__).parents[1] / "data" / "h100-replay" / "loop.db.xz"
    (gpuerg.folder / "loop.db").write_bytes(lzma.decompress(packed.read_bytes()))
    result = gpuerg.json("report", "loop.db")
    step = result["steady_step"]
    assert (step["repeats"], step["calls"]) == (1000, 6) and step["count"] < 999
    assert_holds(step, result["work"]["joules"] / 1000)


def profile(cupti, program, name, start="sleep:4", watts=300, count=30, runs=()):
    steps = f"{start} repeat:{count} kernel:a:0.03:{watts} kernel:b:0.02:{watts} end"
    return cupti("profile", *runs, "-o", name, *program(steps))


def test_the_gate_sees_the_step_behind_a_long_start_up(cupti, program):
    profile(cupti, program, "a.json", start="sleep:30")
    profile(cupti, program, "b.json", start="sleep:30", watts=350)
    result = cupti.json("compare", "--max-increase", "3%", "a.json", "b.json", status=1)
    step = result["steady_step"]
    assert result["regression"] and result["ratio"] < 1.03 and step["is_same_work"]
    assert abs(step["ratio"] - 470 / 420) <= step["ratio_error"] < 0.08
    for form in ("text", "markdown"):
        text = cupti("compare", "--format", form, "a.json", "b.json").stdout
        assert text.index("more per step") < text.index("in total")


def test_a_cheaper_step_excuses_neither_start_up_nor_more_steps(cupti, program):
    profile(cupti, program, "a.json")
    profile(cupti, program, "slow.json", start="sleep:8", watts=250)
    profile(cupti, program, "more.json", watts=250, count=60)
    for name in ("slow.json", "more.json"):
        result = cupti.json("compare", "--max-increase", "3%", "a.json", name, status=1)
        assert result["regression"] and result["steady_step"]["change"] == "less"
    assert "steps_differ" in codes(result) and not result["steady_step"]["is_same_work"]


def test_fewer_and_larger_steps_are_no_regression(cupti, program):
    profile(cupti, program, "a.json")
    profile(cupti, program, "b.json", watts=500, count=15)
    assert cupti.json("compare", "--max-increase", "3%", "a.json", "b.json")["passed"]


def test_runs_have_a_mean_step(cupti, program):
    profile(cupti, program, "a.json", runs=("--runs", "2"))
    step = cupti.json("report", "a.json")["steady_step"]
    assert (step["count"], step["repeats"]) == (29, 30) and step["joules_deviation"] is not None
    assert_holds(step, 0.05 * 420, within=0.06)


def test_a_range_has_the_gaps_in_which_the_host_was_in_it(cupti, program):
    token = "push:token kernel:k:0.002:300 sync sleep:0.008 pop"
    steps = f"sleep:1 repeat:2 push:generate push:load sleep:0.5 pop repeat:100 {token} end pop end"
    result = cupti.json("profile", "--by", "range", *program(steps))
    rows = {row["name"]: row for row in result["ranges"]}
    whole, tokens, load = rows["generate"], rows["generate > token"], rows["generate > load"]
    assert [(row["count"], row["calls"]) for row in (whole, tokens, load)] == [
        (2, 200),
        (200, 200),
        (2, 0),
    ]
    assert (load["seconds"], load["kernel_joules"]) == (pytest.approx(1, abs=0.01), 0)
    assert_holds(load, 120, within=0.1)
    assert whole["joules"] == pytest.approx(0.4 * 300 + 120 * whole["seconds"], rel=0.02)
    assert whole["seconds"] == pytest.approx(3, rel=0.05)
    assert whole["kernel_joules"] == pytest.approx(result["work"]["joules"])
    assert whole["joules"] + rows["(no range)"]["joules"] == pytest.approx(result["joules"], 0.01)
    assert rows["(no range)"]["count"] is None


@pytest.mark.parametrize("delay", [1, 1.033, 1.067])
@pytest.mark.parametrize(("near", "far"), [(550, 20), (20, 550)])
def test_a_long_gap_trades_no_energy_with_the_work_beside_it(cupti, program, delay, near, far):
    work = f"kernel:a:0.063:{near} kernel:b:1.013:{far} kernel:c:0.063:{near} sync"
    steps = f"sleep:{delay} repeat:6 push:load sleep:0.35 pop {work} end"
    ranges = cupti.json("profile", "--by", "range", *program(steps))["ranges"]
    (load,) = (row for row in ranges if row["name"] == "load")
    assert_holds(load, 120 * load["seconds"], within=0.05)


def test_a_gap_goes_to_the_thread_that_the_gpu_waits_for(cupti, program):
    other = "thread sleep:0.2 push:prefetch sleep:1 pop end"
    steps = f"{other} push:step kernel:k:0.1:100 sync sleep:1.4 kernel:k:0.1:100 sync pop"
    rows = {row["name"]: row for row in cupti.json("profile", *program(steps))["ranges"]}
    assert rows["step"]["seconds"] == pytest.approx(1.6, abs=0.05)
    assert (rows["prefetch"]["joules"], rows["prefetch"]["count"]) == (0, 1)

"""--delay, --duration and --trace-share trace a part of the time, and account for the rest."""

import csv
import io
import itertools

import pytest
from support.results import codes, message, query

UNTRACED = "(untraced)"
STEP = "push:step kernel:hot:0.03:400 kernel:cool:0.02:100 kernel:loss:0.001:100 sync pop"
SHARE = ["--trace-share", "20%", "--trace-window", "500ms"]


def by_name(rows):
    return {row["name"]: row for row in rows}


def drawn_joules(cupti, seconds):
    loads = [map(float, line.split()[1:]) for line in cupti.load.read_text().splitlines()]
    return 120 * seconds + sum((end - start) * watts for start, end, watts in loads)


def assert_adds_up(cupti, result):
    assert result["joules"] == pytest.approx(drawn_joules(cupti, result["seconds"]), rel=0.01)
    parts = [*result["kernels"], result["idle"]]
    for key in ("joules", "seconds"):
        assert sum(row[key] for row in parts) == pytest.approx(result[key])


def test_a_delay_and_a_duration_trace_one_stretch(cupti, program):
    steps = program(f"kernel:early:0.5:50 sync repeat:80 {STEP} end kernel:late:0.5:50")
    result = cupti.json("profile", "--delay", "1.5", "--duration", "2s", *steps)
    kernels = by_name(result["kernels"])
    assert set(kernels) == {"hot", "cool", "loss", UNTRACED}
    assert kernels["hot"]["calls"] in (39, 40) and kernels["hot"]["extrapolated_calls"] is None
    assert_adds_up(cupti, result)
    assert result["idle"]["seconds"] < 0.05 and result["findings"] == []
    assert result["traced_share"] == pytest.approx(2 / result["seconds"], abs=0.02)
    assert result["steady_step"]["seconds"] == pytest.approx(0.051, rel=0.02)
    assert result.get("startup") is None
    assert "partly_traced" in codes(result) and "untraced_work" not in codes(result)


def test_a_duration_alone_keeps_the_start_up(cupti, program):
    result = cupti.json("profile", "--duration", "2s", *program(f"sleep:1 repeat:60 {STEP} end"))
    assert result["idle"]["seconds"] == pytest.approx(1, abs=0.2)
    assert result["startup"]["seconds"] == pytest.approx(1, abs=0.2)
    assert_adds_up(cupti, result)


def test_work_that_was_queued_before_the_delay_is_not_idle_time(cupti, program):
    steps = program("repeat:4 kernel:queued:0.5:300 end sleep:1.5 kernel:seen:0.5:100")
    result = cupti.json("profile", "--delay", "1", *steps)
    kernels = by_name(result["kernels"])
    assert set(kernels) == {"seen", UNTRACED}
    assert kernels[UNTRACED]["seconds"] > 2 and result["idle"]["seconds"] < 0.1
    assert kernels["seen"]["mean_watts"] == pytest.approx(220, rel=0.05)


def test_a_share_is_extrapolated_and_says_so_in_every_format(cupti, program):
    steps = program(f"repeat:600 {STEP} end")
    result = cupti.json("profile", *SHARE, "--record", "run.db", *steps)
    kernels = by_name(result["kernels"])
    hot = kernels["hot"]
    assert_adds_up(cupti, result)
    assert hot["calls"] == pytest.approx(120, abs=15)
    assert hot["extrapolated_calls"] == pytest.approx(600, rel=0.05)
    assert abs(hot["extrapolated_joules"] - 600 * 0.03 * 520) <= hot["extrapolated_joules_error"]
    for row, watts in ((hot, 520), (kernels["cool"], 220)):
        assert abs(row["joules"] - watts * row["seconds"]) <= row["joules_error"]
    assert kernels[UNTRACED]["extrapolated_calls"] is None
    assert result["traced_share"] == pytest.approx(0.2, abs=0.03)
    assert (result["steady_step"]["calls"], result["findings"]) == (3, [])
    assert result["steady_step"]["joules"] == pytest.approx(0.03 * 520 + 0.021 * 220, rel=0.03)
    assert {"step", UNTRACED} <= set(by_name(result["ranges"]))
    [(ranges,)] = query(cupti.folder / "run.db", "SELECT count(*) FROM ranges")
    assert ranges < 150

    text = cupti("report", "run.db").stdout
    assert f"≈{hot['extrapolated_calls']}" in text and "≈ extrapolated" in text
    table = csv.DictReader(io.StringIO(cupti("report", "--format", "csv", "run.db").stdout))
    assert int(by_name(table)["hot"]["extrapolated_calls"]) == hot["extrapolated_calls"]
    folded = cupti("report", "--format", "folded", "run.db").stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in folded)}
    assert stacks[UNTRACED] == pytest.approx(1e6 * kernels[UNTRACED]["joules"], abs=1)


def test_windows_thin_out_and_each_stands_for_its_own_period(cupti, program):
    steps = program(
        "repeat:700 kernel:first:0.01:200 sync end repeat:4000 kernel:then:0.01:9 sync end"
    )
    options = ["--trace-share", "50%", "--trace-window", "100ms", "--record", "run.db"]
    kernels = by_name(cupti.json("profile", *options, *steps)["kernels"])
    assert kernels["first"]["calls"] > 300 and kernels["then"]["calls"] < 700
    for name, calls in (("first", 700), ("then", 4000)):
        assert kernels[name]["extrapolated_calls"] == pytest.approx(calls, rel=0.05)
    launches = query(cupti.folder / "run.db", "SELECT start_seconds, end_seconds FROM launches")
    assert all(a[1] <= b[0] + 1e-6 for a, b in itertools.pairwise(sorted(launches)))


def test_the_untraced_time_takes_little_room(cupti, program):
    steps = program("repeat:300 kernel:k:0.5:300 sync sleep:0.3 end")
    options = ["--delay", "100", "--duration", "5", "--counters=off", "--record", "r.db"]
    result = cupti.json("profile", *options, *steps)
    assert_adds_up(cupti, result)
    assert result["coverage"] == 1 and codes(result) == {"partly_traced"}
    assert by_name(result["kernels"])["k"]["mean_watts"] == pytest.approx(420, rel=0.03)
    [(readings,)] = query(cupti.folder / "r.db", "SELECT count(*) FROM readings")
    assert readings < 12 * result["seconds"]


def test_a_long_wait_for_the_trace_takes_ever_less_room(cupti, program):
    steps = "repeat:50 kernel:k:4:300 sync sleep:2 end"
    steps += " repeat:20 kernel:k:0.2:300 kernel:cool:0.2:100 sync end repeat:9 kernel:k:4:300 end"
    options = ["--delay", "302", "--duration", "4", "--counters=off", "--record", "r.db"]
    result = cupti.json("profile", *options, *program(steps))
    assert result["joules"] == pytest.approx(drawn_joules(cupti, result["seconds"]), rel=1e-3)
    assert result["coverage"] == 1 and codes(result) == {"partly_traced"}
    assert result["closure"] == pytest.approx(1, abs=0.02)
    for name, watts in (("k", 420), ("cool", 220)):
        assert by_name(result["kernels"])[name]["mean_watts"] == pytest.approx(watts, rel=0.02)
    path = cupti.folder / "r.db"
    [(start,)] = query(path, "SELECT min(start_seconds) FROM totals")
    late = f"WHERE start_seconds - {start} BETWEEN 200 AND 290"
    # One in over 2 s, where there were one a second. The counter also keeps its clock's probes.
    counts = dict(query(path, f"SELECT kind, count(*) FROM readings {late} GROUP BY 1"))
    assert counts.pop(1) < 90 and max(counts.values()) < 45
    assert query(path, f"SELECT count(*) < 45 FROM totals {late}") == [(1,)]
    assert query(path, "SELECT sum(joules) FROM totals") == [
        (pytest.approx(result["joules"], 1e-3),)
    ]


@pytest.mark.parametrize("wait", [0.3, 0.7])
def test_waits_count_though_windows_cut_them(cupti, program, wait):
    options = ["--trace-share", "50%", "--trace-window", "500ms"]
    result = cupti.json("profile", *options, *program(f"repeat:60 {STEP} sleep:{wait} end"))
    [found], saving = result["findings"], 0.9 * 60 * wait * 120
    assert found["code"] == "idle_gaps"
    assert found["saving_joules"] == pytest.approx(saving, rel=0.25)
    assert found["saving_share"] == pytest.approx(saving / result["joules"], rel=0.15)


@pytest.mark.parametrize("share", [[], SHARE])
def test_a_saving_in_a_traced_stretch_is_a_part_of_the_whole_run(cupti, program, share):
    step = "kernel:sgemm:0.01:400 kernel:k:0.01:400 sync"
    options = ["--delay", "5s", "--duration", "10s", "--record", "r.db", *share]
    result = cupti.json("profile", *options, *program(f"repeat:2000 {step} end"))
    [found] = result["findings"]
    assert found["saving_share"] == pytest.approx(found["saving_joules"] / result["joules"])
    assert found["saving_share"] == pytest.approx(found["work_saving_share"] / 4, rel=0.1)
    assert "without its start-up and untraced time)" in cupti("advise", "r.db").stdout
    assert ("for the 10.00 s over which" in message(result, "partly_traced")) == bool(share)


def test_work_that_is_queued_across_a_window_is_no_wait(cupti, program):
    words = program("repeat:30 kernel:a:0.7:400 kernel:b:0.7:400 sync end")
    assert cupti.json("profile", *SHARE, *words)["findings"] == []


def test_a_program_that_ends_before_the_delay_has_its_total(cupti, program):
    result = cupti.json("profile", "--delay", "1h", *program("kernel:k:0.5:100"))
    assert [row["name"] for row in result["kernels"]] == [UNTRACED]
    assert_adds_up(cupti, result)
    assert "no_kernels" in codes(result) and "other_profiler" not in codes(result)


def test_replay_keeps_to_the_traced_time(cupti, program):
    steps = program("repeat:800 add:hot:0.0025:450 kernel:cool:0.00253:100 sync end print")
    done = cupti(
        "profile", "--replay", "--delay", "1", "--duration", "2", "--record", "r.db", *steps
    )
    assert done.stdout == "800\n"
    assert cupti.json("report", "r.db")["replay"]["replayed_share"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--trace-share 10", "10%"),
        ("--trace-share 80%", "to 50%"),
        ("--duration 0", "at least 100ms"),
        ("--replay-time 0", "above 0"),
        ("--trace-window 1s", "needs --trace-share"),
        ("--trace-share 10% --replay", "--duration"),
    ],
)
def test_a_bad_schedule_is_refused_before_the_program_runs(cupti, options, words):
    assert words in cupti("profile", *options.split(), "--", "touch", "ran", status=125).stderr
    assert not (cupti.folder / "ran").exists()

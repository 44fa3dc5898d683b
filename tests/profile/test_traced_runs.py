"""`gpuerg profile` with the real injector, on the fake drivers."""

import csv
import io
import json
import signal

import pytest
from support.results import codes, query

SCALE = "_ZN3lib5scaleEPfi"
STEPS = (
    f"push:train repeat:3 push:forward kernel:{SCALE}:0.15:400 pop sync sleep:0.1 "
    "push:backward kernel:cool:0.1:50 pop sync end pop upload:4096 memset:64 graph:node:0.001:10"
)


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_a_profile_and_its_reports(cupti, program):
    result = cupti.json("profile", "--record", "run.db", *program(STEPS))
    kernels = by_name(result["kernels"])
    assert set(kernels) == {"scale", "cool", "node", "[copy to device]", "[memset]"}
    hot, cool = result["kernels"][:2]
    assert (hot["full_name"], hot["symbol"]) == ("lib::scale(float*, int)", SCALE)
    assert (hot["calls"], hot["method"], hot["grid"]) == (3, "attributed", [4, 1, 1])
    assert (hot["mean_watts"], cool["mean_watts"]) == pytest.approx((520, 170), rel=0.08)
    assert 0 < hot["occupancy"] <= 1 and hot["limiters"]
    assert (kernels["node"]["calls"], kernels["[copy to device]"]["bytes"]) == (2, 4096)
    # The parts add up by construction, so each is held to what the board really drew.
    loads = [map(float, line.split()[1:]) for line in cupti.load.read_text().splitlines()]
    busy = [(end - start, 120 + watts) for start, end, watts in loads]
    idle_joules = 120 * (result["seconds"] - sum(seconds for seconds, _ in busy))
    truths = [(result, idle_joules + sum(seconds * watts for seconds, watts in busy))]
    truths += [(result["idle"], idle_joules)]
    truths += [(row, row["seconds"] * watts) for row, watts in ((hot, 520), (cool, 170))]
    for row, truth in truths:
        assert row["joules"] == pytest.approx(truth, abs=row["joules_error"])
    parts = [row["joules"] for row in result["kernels"]] + [result["idle"]["joules"]]
    assert sum(parts) == pytest.approx(result["joules"], rel=1e-9)
    assert result["closure"] == pytest.approx(1, abs=0.05) and result["replay"] is None
    assert cupti.json("report", "run.db") == result

    text = cupti("report", "run.db").stdout
    assert all(word in text for word in ("scale", "Occupancy", "Idle:", "Closure:"))
    rows = list(csv.DictReader(io.StringIO(cupti("report", "--format", "csv", "run.db").stdout)))
    assert [row["scope"] for row in rows] == ["total", "gpu", "idle"] + ["kernel"] * 5
    assert float(rows[0]["co2_grams"]) > 0
    assert float(rows[3]["joules"]) == pytest.approx(hot["joules"])

    ranges = by_name(cupti.json("report", "--by", "range", "run.db")["ranges"])
    assert set(ranges) == {"train", "train > forward", "train > backward", "(no range)"}
    assert ranges["train"]["kernel_joules"] == pytest.approx(hot["joules"] + cool["joules"])
    assert ranges["train > forward"]["path"] == ["train", "forward"]

    folded = cupti("report", "--format", "folded", "run.db").stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in folded)}
    assert stacks["train;forward;scale"] == pytest.approx(1e6 * hot["joules"], abs=1)
    assert sum(stacks.values()) == pytest.approx(1e6 * result["joules"], abs=10)

    cupti("report", "-o", "run.trace", "run.db")
    events = json.loads((cupti.folder / "run.trace").read_text())["traceEvents"]
    slices = [event for event in events if event["name"] == "scale"]
    assert sum(event["args"]["joules"] for event in slices) == pytest.approx(hot["joules"], 1e-3)
    assert max(e["args"]["watts"] for e in events if e["ph"] == "C") == pytest.approx(520, abs=10)
    assert sum(event.get("cat") == "range" for event in events) == 7


def test_a_fixed_loop_suggests_replay(cupti, program):
    steps = "repeat:200 kernel:hot:0.0025:500 kernel:cool:0.00253:10 end"
    result = cupti.json("profile", *program(steps))
    assert "--replay" in {w["code"]: w["message"] for w in result["warnings"]}["kernels_unresolved"]
    for name, watts in (("hot", 620), ("cool", 130)):
        row = by_name(result["kernels"])[name]
        assert abs(row["joules"] - watts * row["seconds"]) <= row["joules_error"]


def test_descendants_are_traced_and_nothing_is_left_behind(cupti, program):
    words = " ".join(map(str, program("kernel:k:0.01:100")[1:]))
    script = f"{words}; {words}; exit 3"
    result = cupti.json("profile", "sh", "-c", script, status=3, env={"TMPDIR": str(cupti.folder)})
    assert [(row["name"], row["calls"]) for row in result["kernels"]] == [("k", 2)]
    assert not list(cupti.folder.iterdir())


def test_a_killed_program_leaves_its_kernels(cupti, program):
    steps = "repeat:5 kernel:k:0.001:100 end sleep:1.5 kill"
    result = cupti.json("profile", *program(steps), status=128 + signal.SIGKILL)
    assert result["kernels"][0]["calls"] == 5


def test_only_the_selected_gpu_is_attributed(cupti, program):
    cupti.env["FAKE_GPUS"] = "name=A;name=B"
    on_b = {"CUDA_VISIBLE_DEVICES": "1,0"}
    result = cupti.json("profile", "--record", "two.db", *program("kernel:k:0.1:99"), env=on_b)
    assert result["kernels"][0]["pci"] == "0000:11:00.0"
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    assert cupti.json("report", "--device", "0000:10:00.0", "two.db")["kernels"] == []
    other = cupti.json("profile", "-d", "0000:10:00.0", *program("kernel:k:0.01:99"), env=on_b)
    assert other["kernels"] == [] and "kernels_unmeasured" in codes(other)


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"FAKE_GPUS": "cupti_error=39"}, "other_profiler"),
        ({"CUDA_INJECTION64_PATH": "/another/tool.so"}, "not_injected"),
    ],
)
def test_without_a_trace_the_total_and_the_reason_remain(cupti, program, settings, code):
    result = cupti.json("profile", *program("kernel:k:0.05:100"), env=settings)
    assert result["joules"] > 0 and (result["kernels"], result["idle"]) == ([], None)
    assert {code, "no_kernels"} <= codes(result)


def test_a_program_without_cuda_or_a_sensor_still_runs(gpuerg):
    done = gpuerg("profile", "echo", "hello")
    assert done.stdout == "hello\n" and "no kernels were traced" in done.stderr


def test_faulty_records_are_counted(cupti, program):
    steps = program("repeat:4 kernel:k:0.001:100 end")
    result = cupti.json("profile", *steps, env={"FAKE_GPUS": "cupti_faults"})
    assert (result["kernels"][0]["calls"], result["skipped_records"]) == (4, 12)
    assert {"records_skipped", "records_dropped"} <= codes(result)


def test_bad_requests_are_refused_before_the_program_runs(cupti, recording):
    touch = ["--", "touch", "ran"]
    assert "kernel, launch, range" in cupti("profile", "--by", "x", *touch, status=125).stderr
    assert "TMPDIR" in cupti("profile", *touch, status=125, env={"TMPDIR": "/missing"}).stderr
    assert "html or prom" in cupti("run", "--format", "folded", *touch, status=125).stderr
    assert "has no kernels" in cupti("report", "--format", "trace", recording, status=1).stderr
    assert not (cupti.folder / "ran").exists()


def test_the_recording_can_be_queried(cupti, program):
    cupti("profile", "--record", "run.db", *program("push:a kernel:k:0.01:100 pop"))
    assert query(
        cupti.folder / "run.db",
        "SELECT names.name, ranges.name, block_x, round(end_seconds - start_seconds, 2), "
        "architecture FROM launches JOIN kernels ON kernels.id = kernel "
        "JOIN labels AS names ON names.id = label JOIN labels AS ranges ON ranges.id = range "
        "JOIN devices ON devices.id = device",
    ) == [("k", "a", 128, 0.01, "sm_90")]


def test_replay_tells_a_fixed_loop_apart(cupti, program):
    steps = "repeat:40 repeat:10 kernel:hot:0.0025:450 kernel:cool:0.00253:100 end sync end"
    result = cupti.json("profile", "--replay", *program(steps))
    assert result["replay"]["joules"] > 0 and result["replay"]["replayed_share"] > 0.9
    assert "not_replayed" not in codes(result)
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    assert result["closure"] == pytest.approx(1, abs=0.1)
    for name, watts in (("hot", 570), ("cool", 220)):
        row = by_name(result["kernels"])[name]
        assert (row["calls"], row["mean_watts"]) == (400, pytest.approx(watts, rel=0.1))


def test_a_program_that_ends_before_any_replay_is_told_so(cupti, program):
    steps = program("kernel:once:1:400 sync")
    result = cupti.json("profile", "--replay", *steps)
    assert result["replay"]["replayed_share"] == 0
    assert sum("none was replayed" in warning["message"] for warning in result["warnings"]) == 1


def test_runs_are_averaged_and_compared_by_kernel(cupti, program):
    steps = program("repeat:2 kernel:hot:0.1:400 sync end")
    cupti("profile", "--runs", 2, "--record", "p.db", "-o", "mean.json", *steps)
    (row,) = json.loads((cupti.folder / "mean.json").read_text())["kernels"]
    each = [cupti.json("report", f"p.{n}.db")["kernels"][0]["joules"] for n in (1, 2)]
    assert (row["calls"], row["joules"]) == (2, pytest.approx(sum(each) / 2))
    (compared,) = cupti.json("compare", "p.1.db", "mean.json")["kernels"]
    assert (compared["name"], compared["ratio"]) == ("hot", pytest.approx(row["joules"] / each[0]))

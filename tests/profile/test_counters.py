"""Hardware counters, on the fake CUPTI. See tests/fakes/cupti/fake.h for its keys."""

import json
import lzma
import time
from pathlib import Path

import pytest
from support.results import codes, edit, message, query

H100 = "name=NVIDIA H100 80GB HBM3,counters"
A100 = "name=Some A100,capability=8.0,counters,counters_cost=1.6"
# The sensor cannot tell these apart. A grid of 4 makes `stream` read DRAM.
TURN = "kernel:tensor:0.0004:500 kernel:arithmetic:0.0003:100 kernel:stream:0.0003:300"
LOOP = f"sleep:0.5 repeat:30 repeat:50 {TURN} end sync end"
WATTS = {"tensor": 620, "arithmetic": 220, "stream": 420}
CALLS = [
    "cuptiProfilerInitialize",
    "cuptiDeviceGetChipName",
    "cuptiProfilerHostInitialize",
    "cuptiProfilerHostConfigAddMetrics",
    "cuptiProfilerHostGetConfigImageSize",
    "cuptiProfilerHostGetConfigImage",
    "cuptiPmSamplingEnable",
    "cuptiPmSamplingSetConfig",
    "cuptiPmSamplingGetCounterDataSize",
    "cuptiPmSamplingCounterDataImageInitialize",
    "cuptiPmSamplingStart",
    "cuptiPmSamplingStop",
    "cuptiPmSamplingDecodeData",
    "cuptiPmSamplingGetCounterDataInfo",
    "cuptiPmSamplingCounterDataGetSampleInfo",
    "cuptiPmSamplingDisable",
    "cuptiProfilerHostEvaluateToGpuValues",
]
ROOT = Path(__file__).resolve().parents[2]
SHORT = "repeat:60 kernel:k:0.01:200 sync end"


@pytest.fixture
def profile(gpuerg, program):
    def run(gpus, steps=LOOP, *options, cupti="cupti"):
        (gpuerg.folder / "run.db").unlink(missing_ok=True)
        gpuerg.use_fakes("nvml", "cuda", cupti, gpus=gpus)
        return gpuerg.json("profile", "--record", "run.db", *options, *program(steps))

    return run


def by_name(result):
    return {row["name"]: row for row in result["kernels"]}


def windows(gpuerg):
    starts = [
        start for (start,) in query(gpuerg.folder / "run.db", "SELECT start_seconds FROM counts")
    ]
    return [b for a, b in zip([-1, *starts], starts, strict=False) if b - a > 0.1]


def assert_told_apart(result, within=0.05):
    """To the accuracy target. The order of threads alone moves a figure by a percent or two."""
    for name, watts in WATTS.items():
        row = by_name(result)[name]
        assert row["mean_watts"] == pytest.approx(watts, rel=within)
        assert row["joules"] == pytest.approx(watts * row["seconds"], abs=row["joules_error"])
    assert "kernels_unresolved" not in codes(result)


def assert_causes_add_up(row):
    parts = dict(row["causes"])
    assert parts.pop("method") == "modelled" and min(parts.values()) >= 0
    assert sum(parts.values()) == pytest.approx(row["joules"], rel=1e-6)


def test_one_window_tells_a_loops_kernels_apart(gpuerg, profile):
    result = profile(H100)
    assert_told_apart(result)
    assert len(windows(gpuerg)) == 1 and not result["warnings"]
    for row in [result, result["work"], result["idle"], *result["kernels"]]:
        assert_causes_add_up(row)
    kernels = by_name(result)
    for name, cause in (("tensor", "tensor"), ("arithmetic", "arithmetic"), ("stream", "dram")):
        causes, seconds = kernels[name]["causes"], kernels[name]["seconds"]
        assert causes["idle"] == pytest.approx(120 * seconds, rel=0.02)
        assert causes[cause] == pytest.approx((WATTS[name] - 120) * seconds, rel=0.05)
    assert kernels["stream"]["dram_bytes_per_second"] == pytest.approx(300 / 62e-12, rel=0.01)
    assert kernels["tensor"]["tensor_use"] == pytest.approx(500 / 82e-9 / 4 / 1.98e9, rel=0.01)
    assert gpuerg.json("report", "run.db") == result

    text = gpuerg("report", "run.db").stdout
    assert "..TTTTTTTTTT" in text and "Causes:      modelled: " in text and "~" not in text
    (gpuerg.folder / "run.json").write_text(json.dumps(result))
    assert gpuerg.json("report", "run.json")["causes"] == pytest.approx(result["causes"])
    for grouping in ("range", "line"):
        for row in gpuerg.json("report", "--by", grouping, "run.db")[grouping + "s"]:
            assert_causes_add_up(row)


@pytest.mark.parametrize("watts", [0, 10, 40])
def test_a_windows_own_energy_is_in_no_figure(gpuerg, profile, watts):
    steps = f"sleep:0.5 repeat:80 push:step repeat:50 {TURN} end sync pop end"
    result = profile(f"{H100},counters_watts={watts},counters_slow=cuptiPmSamplingStop", steps)
    [(added,)] = query(
        gpuerg.folder / "run.db", f"SELECT {watts} * sum(end_seconds - start_seconds) FROM holds"
    )
    truth = 120 * result["idle"]["seconds"]
    truth += sum(WATTS[row["name"]] * row["seconds"] for row in result["kernels"])
    assert abs(result["sampling_joules"] - added) <= result["sampling_joules_error"] < 20
    assert abs(result["joules"] - truth) <= result["joules_error"]
    assert result["joules"] + result["sampling_joules"] == pytest.approx(truth + added, abs=2)
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    step = result["steady_step"]
    stages = result["startup"]["joules"] + step["count"] * step["joules"] + result["rest"]["joules"]
    assert stages == pytest.approx(result["joules"], abs=1)
    assert_told_apart(result)
    assert "Sampling:    the counters' own" in gpuerg("report", "run.db").stdout


def test_a_real_windows_energy_is_found(gpuerg):
    path = gpuerg.folder / "run.db"
    path.write_bytes(lzma.decompress((ROOT / "tests/data/h200-window/loop.db.xz").read_bytes()))
    edit(
        path,
        "INSERT INTO labels VALUES (99, 'region', 'held');"
        "INSERT INTO spans SELECT NULL, 0, 99, start_seconds, end_seconds, 1 FROM holds",
    )
    result = gpuerg.json("report", path)
    # The loop is steady, so the samples alone tell.
    [(start, end)] = query(path, "SELECT start_seconds, end_seconds FROM holds")
    mean = "SELECT avg(value) FROM readings WHERE kind = 2 AND start_seconds BETWEEN {} AND {}"
    [(held,)], [(after,)] = (query(path, mean.format(*t)) for t in ((start, end), (end, end + 1)))
    assert result["sampling_joules"] == pytest.approx((held - after) * (end - start), rel=0.2)
    edit(path, "DELETE FROM holds")
    whole = gpuerg.json("report", path)
    assert whole["joules"] - result["joules"] == pytest.approx(result["sampling_joules"], abs=0.1)
    assert result["joules_error"] > max(whole["joules_error"], result["sampling_joules_error"])
    [region], [raw] = result["regions"], whole["regions"]
    assert raw["joules"] - region["joules"] == pytest.approx(result["sampling_joules"], rel=0.1)
    assert region["joules_error"] > result["sampling_joules_error"]


def test_off_samples_nothing(gpuerg, profile):
    result = profile(H100, LOOP, "--counters", "off")
    assert codes(result) == {"kernels_unresolved"}
    assert result["causes"] is None and not windows(gpuerg)
    assert "auto, on or off" in gpuerg("profile", "--counters", "no", "true", status=125).stderr


def test_replay_has_counters_only_on_demand(gpuerg, profile):
    assert profile(H100, SHORT, "--replay")["causes"] is None
    assert_causes_add_up(profile(H100, SHORT, "--replay", "--counters", "on"))


@pytest.mark.parametrize("cost", [0.7, 1.4])
def test_the_costs_are_scaled_to_the_run(profile, cost):
    assert_told_apart(profile(f"{H100},counters_cost={cost}"))


def test_kernels_shorter_than_a_sample(profile):
    turn = "kernel:tensor:7e-6:500 kernel:arithmetic:5e-6:100 kernel:stream:11e-6:300"
    assert_told_apart(profile(H100, f"sleep:0.5 repeat:30 repeat:1000 {turn} end sync end"), 0.1)


def test_new_kernels_get_a_window_and_old_ones_none(gpuerg, profile):
    phases = [f"repeat:200 kernel:{name}:0.01:200 sync end" for name in ("first", "late", "first")]
    result = profile(H100, " ".join(phases))
    assert len(windows(gpuerg)) == 2
    assert all(row["causes"]["dram"] > 0.5 * row["joules"] for row in result["kernels"])


def phase(turns, **kernels):
    turn = " ".join(
        f"kernel:{name}:{seconds}:{watts}" for name, (seconds, watts) in kernels.items()
    )
    return f"repeat:{turns // 25} repeat:25 {turn} end sync end"


SMALL = "sleep:0.5 " + phase(8000, stream=(0.0001, 100), tensor=(0.0001, 400))


@pytest.mark.parametrize("turns", [750, 5000])
def test_a_kernel_may_get_other_work_under_its_name_and_grid(gpuerg, profile, turns):
    # The two swap their powers, so the board's stays the same.
    large = phase(turns, stream=(0.001, 400), tensor=(0.001, 100))
    result = profile(H100, f"{SMALL} {large}")
    truths = {"stream": 0.8 * 220 + turns * 0.52, "tensor": 0.8 * 520 + turns * 0.22}
    assert {row["name"]: row["joules"] for row in result["kernels"]} == pytest.approx(
        truths, rel=0.05
    )
    trace = json.loads(gpuerg("report", "--format", "trace", "run.db").stdout)
    streams = [event for event in trace["traceEvents"] if event["name"] == "stream"]
    watts = [1e6 * event["args"]["joules"] / event["dur"] for event in (streams[0], streams[-1])]
    assert watts == pytest.approx([220, 520], rel=0.1)

    [_, second] = windows(gpuerg)
    edit(gpuerg.folder / "run.db", f"DELETE FROM counts WHERE start_seconds > {second - 0.01}")
    for row in gpuerg.json("report", "run.db")["kernels"]:
        assert abs(row["joules"] - truths[row["name"]]) <= row["joules_error"]
        assert row["causes"]["unknown"] > 0


def test_lengths_in_a_row_are_each_counted_once(profile):
    turn = "kernel:stream:0.00022:500 kernel:stream:0.00022:500 kernel:tensor:0.001:300"
    turn += " kernel:stream:0.0003:10 kernel:stream:0.00045:10"
    row = by_name(profile(H100, f"sleep:0.5 repeat:200 repeat:10 {turn} end sync end"))["stream"]
    watts = (0.44 * 500 + 0.75 * 10) / 1.19
    assert row["dram_bytes_per_second"] == pytest.approx(watts / 62e-12, rel=0.02)
    assert row["mean_watts"] == pytest.approx(120 + watts, rel=0.05)


def test_long_outliers_leave_windows_for_new_kernels(profile):
    early = f"repeat:12 {phase(1500, early=(0.0007, 100))} kernel:early:0.11:100 end"
    assert_told_apart(profile(H100, f"{early} {LOOP}"))


def test_a_length_that_no_window_saw_starts_from_the_nearest(gpuerg, profile):
    profile(H100, f"{SMALL} {phase(2500, stream=(0.0004, 100), tensor=(0.0004, 400))}")
    first = windows(gpuerg)[0]
    edit(gpuerg.folder / "run.db", f"DELETE FROM counts WHERE start_seconds > {first + 0.2}")
    result = gpuerg.json("report", "run.db")
    watts = {row["name"]: row["mean_watts"] for row in result["kernels"]}
    assert watts == pytest.approx({"stream": 220, "tensor": 520}, rel=0.1)


def test_a_row_that_was_mostly_not_sampled_has_no_rates(gpuerg, profile):
    profile(H100, f"{SHORT} sleep:1 kernel:last:1:300")
    edit(gpuerg.folder / "run.db", "UPDATE kernels SET label = (SELECT min(label) FROM kernels)")
    [row] = gpuerg.json("report", "run.db")["kernels"]
    assert row["causes"]["dram"] > 0 and row["dram_bytes_per_second"] is None


def test_work_that_no_window_saw_has_no_cause(profile):
    row = by_name(profile(H100, f"{SHORT} sleep:1 kernel:last:0.01:300"))["last"]
    assert (
        row["causes"]["unknown"] == pytest.approx(row["dynamic_joules"])
        and row["tensor_use"] is None
    )


@pytest.mark.parametrize("keys", ["counters_buffer=900", "counters_faults", "cupti_keeps_clock=1"])
def test_what_is_sound_in_a_window_is_kept(profile, keys):
    assert_told_apart(profile(f"{H100},{keys}"))


def test_a_window_that_gives_nothing_is_tried_again(profile):
    assert_told_apart(profile(f"{H100},counters_empty=1", f"{LOOP} {LOOP}"))


def test_brief_work_before_a_pause_gets_no_window(gpuerg, profile):
    assert_told_apart(profile(H100, f"repeat:25 kernel:fill:0.001:300 end sync sleep:1 {LOOP}"))
    assert len(windows(gpuerg)) == 1


def test_without_counters_a_wide_product_starts_from_its_tile(profile):
    watts = {"nvjet_tst_256x128_64x4": 700, "nvjet_tst_128x32_64x10": 350, "add": 350}
    turn = " ".join(f"kernel:{name}:0.0003:{above}" for name, above in watts.items())
    result = profile(H100, f"sleep:0.5 repeat:30 repeat:50 {turn} end sync end", "--counters=off")
    for name, above in watts.items():
        assert by_name(result)[name]["mean_watts"] == pytest.approx(120 + above, rel=0.1)


def assert_ran_without(result, remedy):
    assert [warning["code"] for warning in result["warnings"]].count("no_counters") == 1
    assert remedy in message(result, "no_counters")
    assert (result["causes"], result["exit_code"], by_name(result)["k"]["calls"]) == (None, 0, 60)


@pytest.mark.parametrize("call", CALLS)
def test_any_call_may_be_refused(profile, call):
    remedy = "chip lacks" if call.endswith("AddMetrics") else "DCGM"
    assert_ran_without(profile(f"{H100},counters_fail={call}", SHORT), remedy)


def test_windows_that_keep_giving_nothing_are_named(profile):
    steps = "repeat:60 kernel:k:0.1:200 sync end"
    assert_ran_without(profile(f"{H100},counters_empty=3", steps), "no samples")


def test_windows_that_miss_every_burst_are_named(profile):
    steps = "repeat:4 repeat:15 kernel:k:0.008:200 end sync sleep:2 end"
    assert_ran_without(profile(H100, steps), "missed the work")


@pytest.mark.parametrize("error", [35, 40])
def test_an_ordinary_user_is_told_how_to_get_them(profile, error):
    keys = f"counters_fail=cuptiPmSamplingEnable,counters_error={error}"
    assert_ran_without(profile(f"{H100},{keys}", SHORT), "NVreg_RestrictProfilingToAdminUsers=0")


def test_an_old_cupti_or_gpu(profile):
    assert_ran_without(profile(H100, SHORT, cupti="cupti-old"), "CUDA 12.6")
    assert "no_counters" not in codes(profile("capability=7.0,counters", SHORT))
    assert_ran_without(profile("capability=7.0,counters", SHORT, "--counters", "on"), "8.0")


@pytest.mark.parametrize("call", ["cuptiPmSamplingEnable", "cuptiPmSamplingDecodeData"])
def test_a_call_that_hangs_holds_the_exit_up_briefly(profile, call):
    start = time.monotonic()
    result = profile(f"{H100},counters_hang={call}", SHORT)
    assert time.monotonic() - start < 5
    assert_ran_without(result, "did not answer")


@pytest.mark.parametrize("call", ["ProfilerInitialize", "PmSamplingStop", "PmSamplingDisable"])
def test_a_program_may_exit_during_any_call(profile, call):
    result = profile(f"{H100},counters_slow=cupti{call}", SHORT)
    assert (result["exit_code"], by_name(result)["k"]["calls"]) == (0, 60)


def test_a_program_may_fork_and_exit_in_a_window(gpuerg, profile):
    # A child lacks the thread that holds the window's buffer, which then looks like a leak.
    gpuerg.env["ASAN_OPTIONS"] = "detect_leaks=0"
    result = profile(H100, "repeat:90 kernel:k:0.003:200 sync fork end end")
    assert (result["exit_code"], by_name(result)["k"]["calls"]) == (0, 90)
    assert result["causes"]


def test_no_window_opens_while_nothing_is_traced(gpuerg, profile):
    profile(H100, f"{SHORT} {SHORT}", "--duration", "100ms")
    assert not windows(gpuerg)


def test_each_gpu_has_its_own_windows(gpuerg, program):
    words = " ".join(map(str, program(SHORT)[1:]))
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus=f"{H100};{H100}")
    script = f"CUDA_VISIBLE_DEVICES=0 {words} & CUDA_VISIBLE_DEVICES=1 {words}; wait"
    result = gpuerg.json("profile", "sh", "-c", script)
    assert [row["causes"]["dram"] / row["seconds"] for row in result["kernels"]] == pytest.approx(
        [200, 200], rel=0.1
    )


def test_another_board_learns_its_costs(gpuerg, profile):
    assert_ran_without(profile(A100, SHORT), "gpuerg calibrate")
    forced = by_name(profile(A100, SHORT, "--counters", "on"))["k"]
    assert forced["causes"] is None and forced["dram_bytes_per_second"] > 0

    (device,) = gpuerg.json("calibrate")["devices"]
    truth = [1.6 * joules for joules in (82e-9, 12e-12, 0.6e-9, 1.2e-9, 62e-12, 48e-12)]
    assert list(device["joules_per_count"].values()) == pytest.approx(truth, rel=0.1, abs=0)
    result = profile(A100)
    assert_told_apart(result)

    (path,) = Path(gpuerg.env["XDG_CACHE_HOME"], "gpuerg", "counters").iterdir()
    path.write_text(path.read_text()[:-9])
    assert gpuerg.json("report", "run.db") == result
    assert_ran_without(profile(A100, SHORT), "gpuerg calibrate")


def test_a_calibration_without_counters_says_why(gpuerg):
    keys = "counters_fail=cuptiPmSamplingEnable,counters_error=35"
    result = gpuerg.use_fakes("nvml", "cuda", "cupti", gpus=f"{A100},{keys}").json("calibrate")
    assert "administrators" in message(result, "no_counters")
    assert result["devices"][0]["joules_per_count"] is None


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE counts SET l2_sectors = -1",
        "UPDATE counts SET instructions = NULL",
        "UPDATE counts SET device = 7",
        "UPDATE holds SET end_seconds = start_seconds - 1",
        "INSERT INTO costs VALUES (0, 1, 1, 1, 1, 1, 1, 0.1)",
    ],
)
def test_damage_is_named(gpuerg, profile, damage):
    profile(H100, SHORT)
    edit(gpuerg.folder / "run.db", damage)
    assert "damaged" in gpuerg("report", "run.db", status=1).stderr


@pytest.mark.parametrize(("has_counts", "target"), [(True, 0.05), (False, 0.1)])
def test_a_real_loop_agrees_with_its_kernels_alone(gpuerg, has_counts, target):
    data, path = ROOT / "tests/data/h100-counted-loop", gpuerg.folder / "run.db"
    path.write_bytes(lzma.decompress((data / "loop.db.xz").read_bytes()))
    if not has_counts:
        edit(path, "DELETE FROM counts")
    result = gpuerg.json("report", path)
    joules = misses = 0
    for name, watts in json.loads((data / "alone.json").read_text()).items():
        row = by_name(result)[name]
        miss = abs(row["joules"] - watts * row["seconds"])
        assert miss <= row["joules_error"]
        joules, misses = joules + watts * row["seconds"], misses + miss
    assert misses / joules < target
    assert ("kernels_unresolved" in codes(result)) != has_counts


def test_the_example_of_a_decoder_has_causes(gpuerg):
    result = gpuerg.json("report", "--by", "launch", ROOT / "examples" / "h100-decoder.db")
    for row in result["kernels"]:
        assert row["tensor_use"] is None or row["launch_seconds"] >= 20e-6
    attention = result["kernels"][0]
    assert attention["tensor_use"] > 0 and attention["dram_bytes_per_second"] > 2.5e12
    assert result["closure"] == pytest.approx(1, abs=0.05) and not result["warnings"]

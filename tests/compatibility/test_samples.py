"""Files that 1.0 wrote on the fake H100 still give their figures, and newer files are refused.

scenarios.py has the true loads, and `scripts/renew-baselines --samples` wrote the files.
"""

import json
import re
import shutil

import pytest
import scenarios
from pytest import approx
from scenarios import SAMPLES
from support.results import edit

# Wording, and what depends on the machine.
FREE_KEYS = {"message", "file", "backends", "watts"}


@pytest.fixture
def samples(gpuerg):
    shutil.copytree(SAMPLES, gpuerg.folder, dirs_exist_ok=True)
    return scenarios.prepare(gpuerg)


def stored(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


def rewrite(gpuerg, name, **changes):
    (gpuerg.folder / f"{name}.json").write_text(json.dumps(stored(name) | changes))


def execute(path, script):
    edit(path, script)


def watts(rows, key):
    return {row[key]: row["mean_watts"] for row in rows}


def assert_holds(now, then, path="result"):
    """Everything in `then` is the same in `now`, which may have more keys."""
    if isinstance(then, dict):
        for key in then.keys() - FREE_KEYS:
            assert_holds(now[key], then[key], f"{path}.{key}")
    elif isinstance(then, list):
        for item_now, item_then in zip(now, then, strict=True):
            assert_holds(item_now, item_then, f"{path}[]")
    else:
        assert now == (approx(then, rel=1e-9) if isinstance(then, float) else then), path


@pytest.mark.parametrize(
    ("name", "rows", "key", "truth"),
    [
        ("run", "regions", "label", {"hot": 420, "cool": 220}),
        ("profile", "kernels", "name", {"hot": 520, "cool": 220}),
        ("replay", "kernels", "name", {"hot": 570, "cool": 220}),
    ],
)
def test_a_recording_gives_what_its_run_gave(samples, name, rows, key, truth):
    now, then = samples.json("report", f"{name}.db"), stored(name)
    assert watts(now[rows], key) == approx(truth, rel=0.05)
    # A better estimator may move a figure within its error bar.
    for row_now, row_then in zip([now, *now[rows]], [then, *then[rows]], strict=True):
        assert row_now["joules"] == approx(row_then["joules"], abs=row_then["joules_error"])
    for fact in ("command", "host", "started", "exit_code", "co2_grams_per_kwh", "price_per_kwh"):
        assert now[fact] == then[fact]


def test_a_recordings_ranges(samples):
    now = samples.json("report", "--by", "range", "profile.db")
    assert watts(now["ranges"], "name") == approx({"step": 370, "(no range)": 120}, rel=0.05)


def test_recordings_merge(samples):
    now, then = samples.json("report", "--mix-jobs", "run.db", "profile.db"), stored("job")
    assert now["joules"] == approx(then["joules"], abs=then["joules_error"])
    assert now["joules"] == approx(stored("run")["joules"] + stored("profile")["joules"], rel=0.01)


@pytest.mark.parametrize("name", ["run", "runs", "profile", "replay", "ranges", "job", "bench"])
def test_compare_reads_each_result(samples, name):
    rewrite(samples, name, added_later={"by": "a later release"})
    result = samples.json("compare", SAMPLES / f"{name}.json", f"{name}.json")
    assert result["a"]["joules"] == approx(stored(name)["joules"])
    assert result["ratio"] == approx(1)


@pytest.mark.parametrize("name", ["run", "runs", "profile", "replay", "ranges", "job", "bench"])
def test_a_saved_result_opens_whole(samples, name):
    assert_holds(samples.json("report", f"{name}.json"), stored(name), name)


def test_what_measures_nothing_gives_the_stored_result(samples):
    for name, result in scenarios.exact_results(samples).items():
        assert_holds(result, stored(name), name)


def test_a_calibration_gives_its_figures(samples):
    scenarios.store_calibration(samples, scenarios.CALIBRATION.read_text())
    (device,) = samples.json("calibrate", "--show")["devices"]
    assert (device["idle_watts"], device["flops_per_joule"]) == (122.5, 1.25e11)


def test_shards_merge(samples):
    merged = samples.json("report", "shard-1.json", "shard-2.json")
    assert merged["winner"]["parameters"] == {"K": 1}
    assert merged["winner"]["joules"] == approx(500e-6 * 320, rel=0.05)
    assert_holds(merged["outcomes"], stored("shards")["outcomes"])


def test_merged_shards_open_whole_but_merge_no_further(samples):
    assert_holds(samples.json("report", "shards.json"), stored("shards"))
    for name in ("text", "csv", "html", "t4"):
        assert "compile" in samples("report", "--format", name, "shards.json").stdout
    assert "already merged" in samples("report", "shard-1.json", "shards.json", status=1).stderr


def assert_resumed(result):
    assert result["resumed_count"] == 4
    slow, failed = result["configurations"][2:]
    assert slow["stages"]["timed"]["seconds"] == approx(2000e-6, rel=0.01)
    assert failed["message"] == stored("tune")["configurations"][3]["message"]


def test_a_journal_resumes_its_search(samples):
    probe = samples("occupancy", "work.cu", "-DK=0", "--arch", "sm_90", status=None)
    if "needs NVRTC" in probe.stderr:
        pytest.skip("NVRTC is not installed")
    assert_resumed(samples.json("tune", *scenarios.CUDA_SEARCH, "--resume", "tune.journal"))


@pytest.fixture
def pocl(samples):
    return samples.use_fakes("nvml", "cuda", gpus="").use_opencl()


def test_a_journals_lines_are_read_without_nvrtc_too(pocl):
    """The heading names the search and the device, so it becomes that of the search on PoCL."""
    search_id = pocl.json("tune", *scenarios.OPENCL_SEARCH)["search_id"]
    journal = pocl.folder / "tune.journal"
    journal.write_text(journal.read_text().replace(stored("tune")["search_id"], search_id))
    assert_resumed(pocl.json("tune", *scenarios.OPENCL_SEARCH, "--resume", journal))


def test_a_recording_may_gain_tables_columns_and_keys(samples):
    before = samples.json("report", "replay.db")
    additions = ["CREATE TABLE later (a)", "INSERT INTO metadata VALUES ('later', 1)"]
    for table in ("devices", "readings", "labels", "kernels", "launches", "replays"):
        additions.append(f"ALTER TABLE {table} ADD COLUMN later")
    execute(samples.folder / "replay.db", ";".join(additions))
    assert samples.json("report", "replay.db") == before


def assert_refused(gpuerg, name, *arguments, status=1):
    """The message names the file and the cause, and the file stays as it is."""
    before = (gpuerg.folder / name).read_bytes()
    done = gpuerg(*arguments, status=status)
    assert re.search(f"{name}.*(newer|another version of) gpuerg", done.stderr), done.stderr
    assert done.stdout == ""
    assert (gpuerg.folder / name).read_bytes() == before


@pytest.mark.parametrize("name", ["run.db", "replay.db"])
def test_a_newer_recording_is_refused(samples, name):
    execute(samples.folder / name, "PRAGMA user_version = 2")
    assert_refused(samples, name, "report", name)
    assert_refused(samples, name, "compare", "run.json", name)


def test_a_newer_recording_is_named_and_left_out_of_a_merge(samples):
    execute(samples.folder / "run.db", "PRAGMA user_version = 2")
    result = samples.json("report", "--mix-jobs", "run.db", "profile.db", status=None)
    assert "newer gpuerg" in json.dumps(result["unreadable"] + result["warnings"])
    assert result["joules"] == approx(stored("profile")["joules"], rel=0.01)


@pytest.mark.parametrize("name", ["run", "profile", "bench"])
def test_a_newer_result_is_refused(samples, name):
    rewrite(samples, name, schema=2)
    assert_refused(samples, f"{name}.json", "compare", "runs.json", f"{name}.json")


@pytest.mark.parametrize("key", ["schema", "tune_version"])
def test_a_newer_shard_is_refused(samples, key):
    rewrite(samples, "shard-2", **{key: 2})
    assert_refused(samples, "shard-2.json", "report", "shard-1.json", "shard-2.json")


def test_a_newer_journal_is_refused(pocl):
    journal = pocl.folder / "tune.journal"
    journal.write_text(journal.read_text().replace("gpuerg-tune 1", "gpuerg-tune 2"))
    search = ["tune", *scenarios.OPENCL_SEARCH, "--resume", journal.name]
    assert_refused(pocl, journal.name, *search, status=2)


def test_a_newer_calibration_is_refused_and_kept(samples):
    text = scenarios.CALIBRATION.read_text().replace("calibration 1", "calibration 2")
    path = scenarios.store_calibration(samples, text)
    assert "version 2" in samples("calibrate", status=1).stderr
    shown = samples.json("calibrate", "--show")
    assert (shown["devices"], shown["warnings"][0]["code"]) == ([], "calibration_too_new")
    assert path.read_text() == text

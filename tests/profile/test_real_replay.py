"""Reports on a recording that `profile --replay` made on an H100."""

import collections
import json
import lzma
from pathlib import Path

import pytest
from support.results import codes, edit

DATA = Path(__file__).resolve().parents[1] / "data" / "h100-replay"
ALONE_WATTS = json.loads((DATA / "alone.json").read_text())
COUNTER_JOULES = 2552.0  # over the whole run, with the replays


@pytest.fixture
def loop(gpuerg):
    path = gpuerg.folder / "loop.db"
    path.write_bytes(lzma.decompress((DATA / "loop.db.xz").read_bytes()))
    return path


def test_each_kernel_gets_its_power_alone(gpuerg, loop):
    result = gpuerg.json("report", loop)
    assert result["warnings"] == []
    rows = {row["name"]: row for row in result["kernels"]}
    for name, alone in ALONE_WATTS.items():
        error = rows[name]["joules_error"] / rows[name]["seconds"]
        assert abs(rows[name]["mean_watts"] - alone) <= error
        assert error < 0.1 * alone


def test_the_shares_add_up_without_the_replays(gpuerg, loop):
    result = gpuerg.json("report", loop)
    parts = [*result["kernels"], result["idle"]]
    assert sum(part["share"] for part in parts) == pytest.approx(1)
    assert sum(part["joules"] for part in parts) == pytest.approx(result["joules"])
    assert result["joules"] + result["replay"]["joules"] == pytest.approx(COUNTER_JOULES, rel=0.002)
    assert result["closure"] == pytest.approx(1, abs=0.05)


def test_the_peak_is_that_of_the_programs_own_time(gpuerg, loop):
    """The heaviest kernel draws over 600 W in its own loop, and the six in turn about 400."""
    assert 400 < gpuerg.json("report", loop)["peak_watts"] < 500


def test_a_region_leaves_out_the_replays_in_it(gpuerg, loop):
    edit(
        loop,
        """INSERT INTO labels (kind, name) VALUES ('region', 'all');
        INSERT INTO spans (device, label, start_seconds, end_seconds, pid)
        SELECT 0, last_insert_rowid(), min(value), max(value), 1 FROM metadata
        WHERE key IN ('start_seconds', 'stop_seconds')""",
    )
    result = gpuerg.json("report", loop)
    (region,) = result["regions"]
    assert region["seconds"] == pytest.approx(result["seconds"])
    assert region["joules"] == pytest.approx(result["joules"], abs=region["joules_error"])
    assert region["joules_error"] < 0.1 * result["replay"]["joules"]
    assert region["peak_watts"] == result["peak_watts"]


def test_folded_stacks_have_the_energies_of_the_table(gpuerg, loop):
    result = gpuerg.json("report", loop)
    joules = {row["name"]: row["joules"] for row in result["kernels"]}
    joules["[idle]"] = result["idle"]["joules"]
    lines = gpuerg("report", "--format", "folded", loop).stdout.splitlines()
    stacks = {stack: int(count) / 1e6 for stack, count in map(str.split, lines)}
    assert stacks == pytest.approx(joules, abs=1e-5)


def test_the_trace_has_every_launch_and_the_power(gpuerg, loop):
    events = json.loads(gpuerg("report", "--format", "trace", loop).stdout)["traceEvents"]
    slices = collections.Counter(event["name"] for event in events if event["ph"] == "X")
    assert [slices[name] for name in ALONE_WATTS] == [1000] * len(ALONE_WATTS)
    watts = [value for event in events if event["ph"] == "C" for value in event["args"].values()]
    assert len(watts) > 300
    assert min(watts) > 100 and 400 < max(watts) < 700


def copy_of(loop, script):
    path = loop.with_name("copy.db")
    path.write_bytes(loop.read_bytes())
    edit(path, script)
    return path


def test_a_job_leaves_out_replays_as_its_ranks_do(gpuerg, loop):
    other_node = copy_of(
        loop,
        """UPDATE metadata SET value = 'node2' WHERE key IN ('host', 'boot_id');
        UPDATE devices SET unique_id = 'GPU-2'""",
    )
    rank, job = gpuerg.json("report", loop), gpuerg.json("report", "--mix-jobs", loop, other_node)
    for key in ("joules", "co2_grams", "mean_watts"):
        assert job[key] == pytest.approx(2 * rank[key])
    assert job["seconds"] == pytest.approx(rank["seconds"])
    for part in job["nodes"] + job["devices"]:
        assert part["joules"] == pytest.approx(rank["joules"])
        assert part["seconds"] == pytest.approx(rank["seconds"])
    shares = [[row["share"] for row in result["kernels"]] for result in (job, rank)]
    assert shares[0] == pytest.approx(shares[1])
    for part in ("work", "idle", "replay"):
        for key in ("joules", "seconds"):
            assert job[part][key] == pytest.approx(2 * rank[part][key], rel=1e-3)
    assert job["closure"] == pytest.approx(rank["closure"])
    assert "Replay:" in gpuerg("report", "--mix-jobs", loop, other_node).stdout
    assert "includes_replay" not in codes(job)


def test_replays_on_a_shared_gpu_stay_in_and_are_named(gpuerg, loop):
    other_process = copy_of(loop, "UPDATE metadata SET value = 1 WHERE key = 'pid'")
    job = gpuerg.json("report", "--mix-jobs", loop, other_process)
    assert job["joules"] == pytest.approx(COUNTER_JOULES, rel=0.002)
    assert "includes_replay" in codes(job)


def test_more_time_is_not_advised_where_nothing_was_replayed(gpuerg, loop):
    edit(loop, "DELETE FROM replays; DELETE FROM launches WHERE start_seconds < 127")
    messages = {w["code"]: w["message"] for w in gpuerg.json("report", loop)["warnings"]}
    assert "none was replayed" in messages["kernels_unresolved"]

"""Ranks that run on the fake drivers, with torchrun's environment."""

import time

import pytest
from jobs import has_energy, metadata, torchrun, watched_seconds
from support.results import codes


def start_rank(gpuerg, command, rank, *words, **env):
    arguments = (command, "--record", "job-%j-%r.db", "--", *words)
    return gpuerg.start(*arguments, env=torchrun(rank, 2) | env)


def finish(gpuerg, ranks):
    assert [rank.wait(timeout=120) for rank in ranks] == [0] * len(ranks)
    return sorted(gpuerg.folder.glob("job-run7-*.db"))


@pytest.mark.parametrize("gpu", ["idle=120", "idle=120,no_counter"])
def test_short_ranks_that_overlap_under_a_changing_load(gpuerg, gpu):
    gpuerg.use_fakes("nvml", gpus=gpu)
    now = time.monotonic()
    bursts = [(now + 0.7 * i, now + 0.7 * i + 0.3) for i in range(400)]
    gpuerg.load.write_text("".join(f"0 {start} {end} 400\n" for start, end in bursts))
    wait = "touch {}; until [ -e {} ]; do sleep 0.02; done; sleep {}"
    first = start_rank(gpuerg, "run", 0, "sh", "-c", wait.format("0", "1", 0.6))
    time.sleep(0.5)
    second = start_rank(gpuerg, "run", 1, "sh", "-c", wait.format("1", "0", 1.5))
    paths = finish(gpuerg, [first, second])
    start = min(metadata(path)["start_seconds"] for path in paths)
    stop = max(metadata(path)["stop_seconds"] for path in paths)
    truth = 120 * (stop - start) + 400 * sum(
        max(0, min(b, stop) - max(a, start)) for a, b in bursts
    )
    result = gpuerg.json("report", *paths)
    assert result["seconds"] == pytest.approx(stop - start)
    assert abs(result["joules"] - truth) <= result["joules_error"]
    assert result["joules"] == pytest.approx(truth, rel=0.1)


def test_a_rank_that_is_killed_keeps_its_energy(h100, wait_until):
    ranks = [start_rank(h100, "run", 0, "true"), start_rank(h100, "run", 1, "sleep", 300)]
    wait_until(lambda: has_energy(h100.folder / "job-run7-1.db"))
    ranks.pop().kill()
    result = h100.json("report", *finish(h100, ranks))
    assert (result["cut_off_ranks"], result["exit_code"], result["complete"]) == ([1], None, False)
    assert result["devices"][0]["mean_watts"] == pytest.approx(120, rel=0.03)


def profile_two_ranks(gpuerg, visible):
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus="idle=100;idle=100")
    program = gpuerg.build / "tests" / "bin" / "traced_program"
    meet = 'touch $RANK; until [ -e 0 -a -e 1 ]; do sleep 0.02; done; exec "$0" "$@"'
    steps = "push:step repeat:3 kernel:both:0.2:300 sync end pop sleep:0.2 kernel:only{}:0.1:50"
    ranks = [
        start_rank(
            *(gpuerg, "profile", rank, "sh", "-c", meet, program, *steps.format(rank).split()),
            CUDA_VISIBLE_DEVICES=gpu,
        )
        for rank, gpu in enumerate(visible)
    ]
    return finish(gpuerg, ranks)


def test_kernels_are_summed_across_ranks(gpuerg):
    paths = profile_two_ranks(gpuerg, "01")
    result = gpuerg.json("report", *paths)
    own = [gpuerg.json("report", path) for path in paths]
    assert result["joules"] == pytest.approx(sum(rank["joules"] for rank in own))
    assert result["joules"] == pytest.approx(
        sum(100 * watched_seconds([path]) + 185 for path in paths), rel=0.05
    )
    assert {row["name"]: row["calls"] for row in result["kernels"]} == {
        "both": 6,
        "only0": 1,
        "only1": 1,
    }
    both = result["kernels"][0]
    assert both["joules"] == pytest.approx(sum(rank["kernels"][0]["joules"] for rank in own))
    assert both["share"] == pytest.approx(both["joules"] / result["joules"])
    assert not codes(result) & {"kernels_contended", "one_rank"}
    step = gpuerg.json("report", "--by", "range", *paths)["ranges"][0]
    assert (step["name"], step["kernel_joules"]) == ("step", pytest.approx(both["joules"]))
    assert "both grid 4×1×1" in gpuerg("report", "--by", "launch", *paths).stdout


@pytest.mark.parametrize("visible", [["0", "1"], ["0,1", "1,0"]])
def test_a_merged_profile_has_its_idle_energy_and_closure(gpuerg, visible):
    """A rank that sees both GPUs takes the other's work for idle time, and the job must not."""
    paths = profile_two_ranks(gpuerg, visible)
    result = gpuerg.json("report", *paths)
    work, idle = result["work"], result["idle"]
    assert work["joules"] == pytest.approx(sum(row["joules"] for row in result["kernels"]))
    assert work["joules"] + idle["joules"] == pytest.approx(result["joules"])
    assert idle["mean_watts"] == pytest.approx(100, rel=0.15)
    closures = [gpuerg.json("report", path)["closure"] for path in paths]
    assert min(closures) - 1e-9 <= result["closure"] <= max(closures) + 1e-9
    assert result["replay"] is None and "untraced_work" not in codes(result)
    text = gpuerg("report", *paths).stdout
    assert "Idle:" in text and "Closure:" in text


def test_kernels_on_a_shared_gpu_never_exceed_its_total(gpuerg):
    result = gpuerg.json("report", *profile_two_ranks(gpuerg, "00"))
    assert sum(row["joules"] for row in result["kernels"]) <= result["joules"] * (1 + 1e-9)
    both = result["kernels"][0]
    assert result["work"]["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    assert result["idle"]["seconds"] is None
    assert "kernels_contended" in codes(result) and both["joules_error"] >= both["joules"] / 2

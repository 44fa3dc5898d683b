"""The headline is the energy of the GPUs that the program used."""

import pytest
from support.results import codes

HOST_PID = 2**22 + 1  # beyond every real one, as the host's are in a container


@pytest.fixture
def node(gpuerg):
    """Three boards, at 350, 70 and 30 W. The file `onN` lists the processes of board N."""
    boards = (f"idle={watts},pids=@{gpuerg.folder}/on{i}" for i, watts in enumerate([350, 70, 30]))
    return gpuerg.use_fakes("nvml", "cuda", gpus=";".join(boards))


def on(gpu, pid="$$", seconds=1):
    return f"printf {pid} > on{gpu}; sleep {seconds}; rm on{gpu}"


def watts(result):
    """Of the headline, of its GPUs and of the unused ones."""
    lists = (result["devices"], result["unused_devices"])
    each = [[round(device["mean_watts"], -1) for device in devices] for devices in lists]
    return round(result["joules"] / result["seconds"], -1), *each


@pytest.mark.parametrize("pid", ["$$", HOST_PID])
def test_unused_boards_are_listed_apart_by_run_and_report(node, pid):
    assert watts(node.json("run", "sh", "-c", on(1, pid))) == (70, [70], [350, 30])
    result = node.json("run", "--record", "a.db", "sh", "-c", on(1, pid))
    assert watts(result) == (70, [70], [350, 30])
    assert node.json("report", "a.db") == result
    assert "Unused" in node("report", "a.db").stdout
    assert watts(node.json("report", "--device", "0,2", "a.db"))[:2] == (380, [350, 30])


def test_a_program_that_is_seen_nowhere_has_the_visible_boards(node):
    (node.folder / "on1").write_text(str(HOST_PID))
    assert watts(node.json("run", "sleep", 0.5)) == (450, [350, 70, 30], [])
    assert watts(node.json("run", "sleep", 0.5, env={"CUDA_VISIBLE_DEVICES": "0"})) == (
        350,
        [350],
        [],
    )


def test_every_descendant_counts_and_nobody_else(node):
    (node.folder / "on0").write_text("1")
    (node.folder / "orphan").write_text(on(2))
    script = f"(setsid sh orphan &); {on(1, seconds=1.5)}"
    assert watts(node.json("run", "sh", "-c", script)) == (100, [70, 30], [350])


def test_work_whose_process_was_never_listed_counts(node):
    # The load adds no power, so that the figures stay round.
    result = node.json("run", "sh", "-c", f"sleep 0.5; echo 2 0 1e9 0 >> $FAKE_GPU_LOAD; {on(1)}")
    assert watts(result) == (100, [70, 30], [350])


def test_a_program_may_choose_a_board_that_was_hidden(node):
    env = {"CUDA_VISIBLE_DEVICES": "1"}
    assert watts(node.json("run", "sh", "-c", on(0), env=env)) == (350, [350], [70])
    unclear = node.json("run", "--record", "a.db", "sh", "-c", on(0, HOST_PID), env=env)
    assert unclear["joules"] is None and "gpus_unclear" in codes(unclear)
    assert "CUDA_VISIBLE_DEVICES" in node("report", "a.db").stdout


@pytest.fixture
def half_read(node):
    """The same, but board 0 has no sensor."""
    node.env["FAKE_GPUS"] = "no_counter,no_power,no_samples," + node.env["FAKE_GPUS"]
    return node


@pytest.mark.parametrize("visible", ["1", "0,1"])
def test_a_board_without_a_sensor_is_missed_only_if_it_is_used(half_read, visible):
    def run(name, script):
        env = {"CUDA_VISIBLE_DEVICES": visible}
        result = half_read.json("run", "--record", name, "sh", "-c", script, env=env)
        assert half_read.json("report", name) == result
        return result

    moved = run("moved.db", on(0))
    assert moved["joules"] is None and {"no_sensor", "gpu_unreadable"} <= set(codes(moved))
    assert "gpu_unreadable" in codes(run("both.db", f"{on(0)}; {on(1)}"))
    stayed = run("stayed.db", on(1))
    assert watts(stayed) == (70, [70], []) and "gpu_unreadable" not in codes(stayed)
    half_read("compare", "--max-increase", "3%", "stayed.db", "stayed.db")


def test_a_hidden_board_without_a_sensor_is_no_way_round_a_budget(half_read):
    env = {"CUDA_VISIBLE_DEVICES": "1"}
    run = ("run", "--budget", "5kJ", "sh", "-c")
    assert watts(half_read.json(*run, on(1), env=env))[0] == 70
    moved = half_read.json(*run, on(0, seconds=100), env=env, status=124)
    assert moved["budget_reached_seconds"] < 5000 / 350 and moved["joules"] is None
    (half_read.folder / "on0").unlink()
    unclear = half_read.json("run", "sh", "-c", on(0, HOST_PID), env=env)
    assert unclear["joules"] is None and "gpus_unclear" in codes(unclear)


def test_selected_boards_count_whoever_uses_them(node):
    assert watts(node.json("run", "--device", "0,2,0", "sh", "-c", on(1))) == (380, [350, 30], [])
    assert '"9"' in node("run", "--device", "0,9", "true", status=125).stderr
    assert [d["index"] for d in node.json("devices", "--device", "0,2")["devices"]] == [0, 2]


def test_runs_and_jobs_agree(node):
    assert watts(node.json("run", "--runs", 2, "sh", "-c", on(1))) == (70, [70], [350, 30])
    ranks = [
        node.json("run", "--record", f"{gpu}.db", "sh", "-c", on(gpu), env={"GPUERG_JOB": "a"})
        for gpu in (1, 2)
    ]
    job = node.json("report", "1.db", "2.db")
    assert job["joules"] == pytest.approx(sum(rank["joules"] for rank in ranks), rel=0.01)
    assert watts(job)[1:] == ([70, 30], [350])
    assert "Unused" in node("report", "1.db", "2.db").stdout


@pytest.mark.parametrize(("gpu", "power", "visible"), [(1, 70, "0,1,2"), (0, 350, "2")])
def test_a_budget_follows_the_same_boards(node, gpu, power, visible):
    program = ["sh", "-c", on(gpu, seconds=100)]
    env = {"CUDA_VISIBLE_DEVICES": visible}
    result = node.json("run", "--budget", 4 * power, *program, env=env, status=124)
    assert 3.8 < result["budget_reached_seconds"] < 8 and watts(result)[0] == power


def test_traced_work_shows_the_board_and_profiles_merge(gpuerg):
    gpuerg.use_fakes("nvml", "cuda", "cupti", gpus="idle=70;idle=350")
    program = [gpuerg.build / "tests" / "bin" / "traced_program", "add:sum:0.3:1", "sync"]
    for name in ("a.db", "b.db"):
        result = gpuerg.json("profile", "--record", name, *program, env={"GPUERG_JOB": "a"})
        assert len(result["devices"]) == 1 and watts(result)[2] == [350]
    job = gpuerg.json("report", "a.db", "b.db")
    assert len(job["devices"]) == 1 and job["kernels"][0]["calls"] == 2

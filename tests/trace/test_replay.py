"""Replay measures the heavy kernels, and leaves the program's results as they were."""

import pytest

STEPS = 120
HEAVY = "kernel:heavy:0.004:300"
WITH_NCCL = {"fakes": ("cuda", "cupti", "nccl")}


@pytest.fixture
def replay(trace):
    """Runs a step, of about 8 ms, again and again."""

    def run(step, before="", after="", milliseconds=18000, **settings):
        steps = f"{before} repeat:{STEPS} {step} sync end {after}"
        return trace(steps, GPUERG_REPLAY_MILLISECONDS=milliseconds, **settings)

    return run


def valid(result):
    return [attempt for attempt in result.replays if attempt.text == [""]]


def reasons(result, name):
    return " ".join(each.text[0] for each in result.replays if each.name == name and each.key)


def test_heavy_kernels_are_looped_and_their_effect_undone(replay):
    result = replay(f"add:sum:0.004:100 kernel:light:0.00001:1 {HEAVY}", after="print")
    assert result.process.stdout == f"{STEPS}\n"
    assert sorted(attempt.name for attempt in valid(result)) == ["heavy", "sum"]
    assert (len(result.kernels), result.transfers, result.warnings) == (3 * STEPS, [], {})
    for attempt in valid(result):
        assert attempt.start < attempt.steady_start < attempt.steady_end <= attempt.end
        assert attempt.looped == pytest.approx(0.004, rel=1e-3)
        assert attempt.original == pytest.approx(0.004, rel=1e-3)
        assert {k.key for k in result.kernels if k.name == attempt.name} == {attempt.key}
        assert not [k for k in result.kernels if attempt.start < k.start < attempt.end]


def test_the_launches_of_the_steady_interval_are_those_that_ran(replay, tmp_path):
    load = tmp_path / "load"
    load.touch()
    [attempt] = valid(replay("kernel:short:0.0002:300 " * 20 + HEAVY, FAKE_GPU_LOAD=load))[:1]
    starts = [float(line.split()[1]) for line in load.read_text().splitlines()]
    ran = [start for start in starts if attempt.steady_start <= start < attempt.steady_end]
    assert len(ran) == attempt.launches
    assert attempt.launches * attempt.looped < 0.8 * (attempt.steady_end - attempt.steady_start)


def test_a_program_at_the_power_limit_is_looped_at_its_own_clock(replay):
    gpu = "limit=250,limiter=0.01,limiter_reset=0.0005"
    [attempt] = valid(replay("kernel:product:0.001:300 " * 6, gpu=gpu))
    assert attempt.looped == pytest.approx(attempt.original, rel=0.01)


def test_one_name_and_grid_with_different_work_has_two_keys(replay):
    result = replay("kernel:product:0.002:100:1 kernel:product:0.002:100:3")
    looped = {attempt.key: attempt.looped for attempt in valid(result)}
    assert sorted(looped.values()) == pytest.approx([0.002, 0.006], rel=1e-3)
    for kernel in result.kernels:
        assert kernel.end - kernel.start == pytest.approx(looped[kernel.key], rel=1e-3)


@pytest.mark.parametrize(
    "step",
    [
        "memset:4 sort:work:0.008:1",
        "zero:init_device_workspace_kernel:2e-6:1 sort:work:0.008:1",
        "clear claim:work:0.008:1",
    ],
)
def test_a_kernel_that_uses_up_its_counter_is_repaired(replay, step):
    [attempt] = valid(replay(step))
    assert attempt.looped == pytest.approx(0.008, rel=1e-3)


def test_a_loop_that_does_other_work_is_rejected(replay):
    result = replay("clear sort:work:0.008:1", after="print")
    assert (valid(result), result.process.stdout) == ([], "1\n")
    assert "faster" in reasons(result, "work")


def test_a_kernel_that_writes_to_the_host_is_left_alone(replay):
    step = f"use:pinned add:host:0.004:1 use:device {HEAVY}"
    result = replay(step, after="use:pinned print")
    assert result.process.stdout == f"{STEPS}\n"
    assert "host memory" in reasons(result, "host")
    assert [attempt.name for attempt in valid(result)] == ["heavy"]


def test_the_work_of_other_threads_is_kept(replay):
    loader = "thread use:pinned repeat:1500 write sleep:0.001 end print end"
    launcher = "thread use:second repeat:1500 add:other:1e-6:1 sleep:0.001 end print end"
    result = replay(f"{HEAVY} {HEAVY}", before=f"{loader} {launcher}")
    assert result.process.stdout == "1500\n1500\n"
    assert [attempt.name for attempt in valid(result)] == ["heavy"]


def test_nothing_is_replayed_during_a_capture(replay):
    result = replay(f"capture {HEAVY} uncapture {HEAVY} {HEAVY}")
    assert (len(valid(result)), len(result.kernels)) == (1, 2 * STEPS)


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ("kernel:ncclDevKernel_AllReduce:0.001:1", "communicates"),
        ("kernel:nvshmemi_barrier:0.001:1", "communicates"),
        ("nccl share end", "the program's own buffers"),
        ("nccl:ncclMemAlloc use:new end use:device", "memory from NCCL"),
        ("share", "shares GPU memory"),
        ("use:managed use:device", "managed memory"),
    ],
)
def test_memory_that_others_can_change_rules_replay_out(replay, before, words):
    result = replay(HEAVY, before=before, **WITH_NCCL)
    assert valid(result) == []
    assert words in result.warnings["replay_stopped"]
    assert words in reasons(result, "heavy")


def test_a_graph_is_replayed_from_what_its_earlier_nodes_leave(replay):
    """The second kernel faults if it runs without the first, or without its cluster."""
    graph = "record add:first:0.002:100 need:second:0.003:200 memset:4 sort:third:0.004:1 end"
    result = replay(
        f"clear {graph} use:second record add:count:1e-6:1 end use:device", after="use:second print"
    )
    looped = {attempt.name: attempt.looped for attempt in valid(result)}
    assert looped == pytest.approx({"first": 0.002, "second": 0.003, "third": 0.004}, rel=1e-3)
    assert (result.process.stdout, result.warnings) == (f"{STEPS}\n", {})
    assert len(result.kernels) == 4 * STEPS and all(kernel.in_graph for kernel in result.kernels)


def test_all_that_replaying_a_graph_runs_is_within_its_records(replay, tmp_path):
    load = tmp_path / "load"
    load.touch()
    graph = "record use:second upload:64 use:device add:a:0.002:100:1 add:a:0.002:100:3 end"
    result = replay(graph, after="print", FAKE_GPU_LOAD=load)
    assert sorted(a.looped for a in valid(result)) == pytest.approx([0.002, 0.006], rel=1e-3)
    assert result.process.stdout == f"{2 * STEPS}\n"
    starts = [float(line.split()[1]) for line in load.read_text().splitlines()]
    own = [s for s in starts if not any(a.start <= s < a.end for a in result.replays)]
    assert len(own) == len(result.kernels) == 2 * STEPS


@pytest.mark.parametrize("how", ["whole", "nodes", "child"])
def test_a_graph_is_replayed_as_it_was_last_updated(replay, how):
    result = replay(f"move record:{how} add:a:0.004:1 add:b:0.004:1 end", after="print")
    assert sorted(attempt.name for attempt in valid(result)) == ["a", "b"]
    assert result.process.stdout == f"{2 * STEPS}\n"


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("use:pinned add:writer:1e-6:1 use:device", "follows writer in its CUDA graph"),
        ("download:4", "copies to memory that cannot be saved"),
        ("host", "function on the host"),
        ("nccl kernel:ncclDevKernel_AllReduce:1e-6:1 end", "communicates"),
    ],
)
def test_a_graph_is_followed_only_as_far_as_it_can_be_undone(replay, node, words):
    graph = f"record add:before:0.004:1 {node} add:after:0.004:1 end"
    result = replay(graph, after="print use:pinned print", **WITH_NCCL)
    assert [attempt.name for attempt in valid(result)] == ["before"]
    assert words in reasons(result, "after")
    on_host = STEPS if "writer" in node else 2 * STEPS - 1 if "download" in node else 0
    assert result.process.stdout == f"{2 * STEPS}\n{on_host}\n"


def test_a_graph_that_the_driver_does_not_describe_is_left_alone(replay):
    result = replay("record add:a:0.008:1 end", FAKE_CUDA_FAIL="cuGraphKernelNodeGetAttribute:1")
    assert valid(result) == [] and "did not describe" in reasons(result, "a")


def test_with_nccl_other_kernels_are_replayed_and_its_memory_is_not_restored(replay):
    start = "nccl use:new share end use:device"
    peer = "thread use:last repeat:1500 write sleep:0.001 end print end"
    step = "add:sum:0.004:1 nccl use:last kernel:ncclDevKernel:0.002:1 end kernel:near:0.002:1"
    result = replay(f"{step} use:device", f"{start} {peer}", "print", **WITH_NCCL)
    assert sorted(result.process.stdout.split()) == [str(STEPS), "1500"]
    assert [attempt.name for attempt in valid(result)] == ["sum"]
    assert "communicates" in reasons(result, "ncclDevKernel")
    assert "NCCL's memory" in reasons(result, "near")
    assert set(result.warnings) == {"replay_held_peers"}


@pytest.mark.parametrize(
    "step",
    [
        "record add:sum:0.004:1 kernel:cudnn_generated_sdpa:0.004:1 end",
        "add:sum:0.008:1 nccl kernel:ncclDevKernel:1e-6:1 end",
    ],
)
def test_a_kernel_beside_cudnns_or_nccls_is_replayed(replay, step):
    assert "sum" in [attempt.name for attempt in valid(replay(step, **WITH_NCCL))]


def test_collectives_that_wait_ever_longer_keep_no_kernel_from_its_turn(trace):
    waits = [0.05 * 1.15**i for i in range(20)]
    steps = " ".join(
        f"add:sum:0.001:1 nccl repeat:2 kernel:ncclDevKernel:1:1:{wait} end end sync"
        for wait in waits
    )
    result = trace(f"{steps} print", GPUERG_REPLAY_MILLISECONDS=1000, **WITH_NCCL)
    assert [attempt.name for attempt in valid(result)] == ["sum"]
    assert result.process.stdout == f"{len(waits)}\n"


def test_a_graph_whose_kernel_the_cap_slows_is_measured_at_both_clocks(replay):
    graph = "record " + "kernel:product:0.002:116 " * 4 + "end"
    result = replay(graph, gpu="idle=330,limit=400,limiter=0.03,limiter_reset=0.0005")
    keys = {kernel.key for kernel in result.kernels}
    assert len(keys) > 1 and {attempt.key for attempt in valid(result)} == keys


def test_kernels_that_have_stopped_hold_no_time(replay):
    tuning = "repeat:3 kernel:candidate:0.1:1 sync end repeat:3 kernel:other:0.1:1 sync end"
    result = replay(
        "kernel:a:0.002:1 repeat:9 use:pinned kernel:b:0.001:1 end use:device",
        before=tuning,
        milliseconds=500,
    )
    assert [attempt.name for attempt in valid(result)] == ["a"]
    assert "did not launch it again" in reasons(result, "candidate")


@pytest.mark.parametrize(
    ("gpu", "milliseconds", "light_loops", "light_seconds"),
    [
        ("name=H100", 18000, 8, 0.17),
        ("name=H100", 1550, 8, 0.085),
        ("capability=8.0", 1550, 5, 0.17),
    ],
)
def test_light_kernels_get_brief_loops_if_time_is_short_and_the_samples_quick(
    replay, gpu, milliseconds, light_loops, light_seconds
):
    step = " ".join(f"kernel:light{i}:0.0003:1" for i in range(8))
    result = replay(f"{HEAVY} {HEAVY} {step}", milliseconds=milliseconds, gpu=gpu)
    heavy, *light = (each.steady_end - each.steady_start for each in valid(result))
    assert heavy == pytest.approx(0.17, abs=0.01)
    assert (len(light), min(light)) == (light_loops, pytest.approx(light_seconds, abs=0.01))


def test_a_program_that_never_settles_is_the_reason(trace):
    result = trace(f"{HEAVY} {HEAVY}", GPUERG_REPLAY_MILLISECONDS=18000)
    assert "repeating itself" in reasons(result, "heavy")


def test_a_kernel_too_long_for_the_time_left_says_so(trace):
    result = trace("repeat:4 kernel:long:0.2:1 sync end", GPUERG_REPLAY_MILLISECONDS=500)
    assert "time ran out" in reasons(result, "long")


def test_a_setup_kernel_says_that_it_is_one(replay):
    result = replay(f"kernel:init_device_workspace_kernel:0.004:1 {HEAVY}")
    assert "prepares" in reasons(result, "init_device_workspace_kernel")


def test_the_time_goes_to_the_heaviest(replay):
    result = replay(f"kernel:a:0.002:1 kernel:b:0.002:1 {HEAVY}", milliseconds=400)
    assert {attempt.name for attempt in result.replays if attempt.launches} == {"heavy"}
    assert "time ran out" in reasons(result, "a")


def test_memory_that_is_mostly_zeros_needs_no_room_for_those(replay):
    step = "add:sum:0.004:1 use:second clear add:once:0.004:1 memset:4 use:device"
    graph = "use:second record add:dirty:0.004:1 end print clear use:device"
    result = replay(f"{step} {graph}", after="print", gpu="memory=1500000")
    assert sorted(attempt.name for attempt in valid(result)) == ["dirty", "once", "sum"]
    assert result.process.stdout == "1\n" * STEPS + f"{STEPS}\n"


@pytest.mark.parametrize(
    ("before", "gpu"), [("use:second fill use:device fill", ""), ("", ",wrong_zeros")]
)
def test_without_room_for_a_copy_the_kernel_is_skipped(replay, before, gpu):
    result = replay("add:sum:0.008:1", before, "print", gpu="memory=1500000" + gpu)
    assert (valid(result), result.process.stdout) == ([], f"{STEPS}\n")
    assert "no room" in reasons(result, "sum")


def test_a_bad_budget_is_named(trace):
    result = trace(HEAVY, GPUERG_REPLAY_MILLISECONDS="soon")
    assert '"soon"' in result.warnings["replay_stopped"]
    assert len(result.kernels) == 1


def test_a_kernel_can_be_excluded_by_name(replay):
    result = replay(HEAVY, GPUERG_REPLAY_SKIP="@(light|h*y)")
    assert valid(result) == []
    assert "GPUERG_REPLAY_SKIP" in reasons(result, "heavy")

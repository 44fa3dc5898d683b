"""What the injector sends about a program, and that the program runs whatever happens."""

import shutil
import signal

import pytest
from listener import BUILD

FAKE_CUPTI = BUILD / "tests" / "fakes" / "cupti" / "libcupti.so.13"
ONE_KERNEL = "add:work:0.001:100 print"


def test_a_kernel_is_described_on_our_clock(trace):
    result = trace("kernel:_Z4workv:0.02:100")
    [kernel] = result.kernels
    assert kernel.name == "_Z4workv"
    assert kernel.device == "GPU-fa4e0000-1111-2222-3333-444444444400"
    assert (kernel.x, kernel.y, kernel.bx, kernel.registers, kernel.key) == (4, 1, 128, 32, 0)
    assert kernel.end - kernel.start == pytest.approx(0.02, abs=1e-6)
    assert result.start < kernel.start < kernel.end < result.end
    assert (result.warnings, result.losses, result.replays) == ({}, [], [])


def test_a_cupti_that_refuses_our_clock_is_followed(trace):
    result = trace("kernel:k:0.02:100", gpu="cupti_keeps_clock=1")
    [kernel] = result.kernels
    assert result.start < kernel.start < kernel.end < result.end
    assert (result.warnings, result.losses) == ({}, [])


def test_the_device_is_the_visible_one(trace):
    result = trace(ONE_KERNEL, gpu="name=A;name=B", CUDA_VISIBLE_DEVICES=1)
    assert result.kernels[0].device.startswith("GPU-fa4e0001-")


def test_copies_and_memsets(trace):
    result = trace("upload:100 download:200 memset:300")
    assert [(t.direction, t.bytes) for t in result.transfers] == [(1, 100), (2, 200), (5, 300)]


def test_kernels_in_graphs_are_counted(trace):
    result = trace("push:step repeat:3 graph:node:0.001:100 end pop kernel:plain:0.001:100")
    found = [(kernel.name, kernel.in_graph, kernel.range) for kernel in result.kernels]
    assert found == [("node", 1, "step")] * 6 + [("plain", 0, None)]


def test_work_has_the_ranges_of_its_launch(trace):
    result = trace("push:a kernel:k:0.05:1 push:b kernel:k:0.05:1 memset:4 pop pop pop")
    assert [kernel.range for kernel in result.kernels] == ["a", "a\nb"]
    assert result.transfers[0].range == "a\nb"
    inner, outer = result.ranges
    assert (inner.path, outer.path) == ("a\nb", "a")
    assert outer.start <= inner.start <= inner.end <= outer.end


def test_a_thread_without_ranges_has_those_of_the_main_thread(trace):
    result = trace("push:backward thread kernel:k:0.001:1 push:own kernel:k:0.001:1 end")
    assert [kernel.range for kernel in result.kernels] == ["backward", "own"]


def test_ranges_that_nest_too_deeply_stay_balanced(trace):
    result = trace("push:a repeat:200 push:b end repeat:200 pop end kernel:k:0.001:1")
    assert result.kernels[0].range == "a"


def test_ranges_with_a_payload_stay_balanced(trace):
    kernel = "kernel:k:0.001:1"
    result = trace(f"push:init payload:pop push:a payload:push {kernel} payload:pop {kernel} pop")
    assert [each.range for each in result.kernels] == ["a\n(unnamed)", "a"]


def test_a_killed_program_leaves_its_earlier_kernels(trace):
    result = trace("repeat:5 kernel:k:0.001:1 end sleep:1.5 kill", status=-signal.SIGKILL)
    assert len(result.kernels) == 5


def test_a_killed_program_that_keeps_the_gpu_busy_does_too(trace):
    steps = "repeat:20 kernel:k:0.02:1 end repeat:75 kernel:k:0.02:1 sleep:0.02 end kill"
    result = trace(steps, status=-signal.SIGKILL)
    assert len(result.kernels) >= 25


@pytest.mark.parametrize(
    "before", ["kernel:early:0.01:1 sleep:1.5", "kernel:early:0.01:1 sleep:1 kernel:held:0.01:1"]
)
def test_what_a_later_profiler_takes_is_named_and_has_a_row(trace, before):
    result = trace(f"{before} profiler kernel:late:0.1:1")
    assert "torch.profiler" in result.warnings["other_profiler"]
    *seen, rest = result.kernels
    assert (seen[0].name, rest.name, rest.device) == ("early", "(untraced)", seen[0].device)
    assert seen[-1].end == rest.start < rest.end - 0.1


def test_launches_that_leave_no_record_accuse_no_profiler(trace):
    assert trace("kernel:k:0.001:1 sleep:0.7 capture kernel:k:0.001:1 uncapture").warnings == {}


def test_a_forked_child_repeats_nothing(trace):
    steps = "push:a kernel:k:0.001:1 fork pop push:a pop end kernel:k:0.001:1 pop"
    result = trace(steps)
    assert [kernel.range for kernel in result.kernels] == ["a", "a"]
    assert [item.path for item in result.ranges] == ["a", "a"]


def test_many_kernels_from_several_threads(trace):
    result = trace("thread repeat:20000 kernel:k:1e-7:1 end end " * 3)
    assert (len(result.kernels), result.losses) == (60000, [])


def test_bad_records_are_skipped_and_counted(trace):
    result = trace("repeat:100 kernel:k:1e-5:1 end", gpu="cupti_faults")
    assert len(result.kernels) == 100
    assert sum(losses.skipped for losses in result.losses) == 300
    assert sum(losses.dropped for losses in result.losses) > 0


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"gpu": "cupti_error=39"}, "other_profiler", "another profiler"),
        ({"gpu": "cupti_error=15", "GPUERG_CUPTI": FAKE_CUPTI}, "no_cupti", "fake CUPTI refused"),
        ({"gpu": "cupti_version=17", "GPUERG_CUPTI": FAKE_CUPTI}, "no_cupti", "CUDA 12 or 13"),
        ({"GPUERG_CUPTI": "/missing/libcupti.so"}, "no_cupti", "/missing/libcupti.so"),
        ({"fakes": ["cuda"]}, "no_cupti", "pip install"),
    ],
)
def test_without_cupti_the_program_runs_and_the_cause_is_named(trace, settings, code, words):
    result = trace(ONE_KERNEL, **settings)
    assert (result.process.stdout, result.kernels) == ("1\n", [])
    assert words in result.warnings[code]


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13"),
        ("CUDA_HOME", "extras/CUPTI/lib64/libcupti.so.13"),
    ],
)
def test_cupti_is_found_where_it_is_installed(trace, tmp_path, variable, place):
    (tmp_path / place).parent.mkdir(parents=True)
    shutil.copy(FAKE_CUPTI, tmp_path / place)
    log = tmp_path / "log"
    preload = {variable: tmp_path, "GPUERG_INJECT_LOG": log}
    assert len(trace(ONE_KERNEL, fakes=["cuda"], **preload).kernels) == 1
    assert f"subscribing to {tmp_path / place}" in log.read_text()

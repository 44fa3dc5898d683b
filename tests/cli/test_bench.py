"""`bench`, on the fake CUDA driver for figures and on PoCL for real kernels."""

import csv
import io
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

PTX = """
.version 7.0
.target sm_70
.address_size 64
// fake: seconds=0.001 watts=300
.visible .entry scale(.param .u64 data, .param .u32 count) { ret; }
"""
SCALE = [
    "scale.ptx",
    "--grid",
    "1024,1,1",
    "--block",
    256,
    "--arg",
    "f32[1M]=random",
    "-a",
    "i32=9",
]

OPENCL = """
#include "limit.h"
kernel void other(void) {}
kernel void show(global int *marks, global float *noise, global half *halves, long count,
                 local int *scratch) {
    scratch[0] = OFFSET;
    if (get_global_id(0) == 0 && get_global_id(1) == 0 && marks[1]++ == -7)
        printf("%d %d %.2f %ld %d %d\\n", marks[0], noise[LAST] > 0 && noise[LAST] < 1,
               vload_half(2, halves), count, scratch[0], (int)get_global_size(1));
}
"""


@pytest.fixture
def scale(h100, tmp_path):
    (tmp_path / "scale.ptx").write_text(PTX)
    return h100


def test_a_kernel_of_known_power(scale):
    result = scale.json("bench", *SCALE, "--flops", "2e9")
    assert result["seconds"] == pytest.approx(0.001, rel=0.02)
    assert result["joules"] == pytest.approx(0.42, rel=0.05)
    assert result["flops_per_joule"] == pytest.approx(2e9 / result["joules"])
    assert result["bytes_per_joule"] is None
    assert result["launches"] > 100
    assert (result["kernel"], result["framework"]) == ("scale", "cuda")
    assert (result["grid"], result["block"]) == ([1024, 1, 1], [256, 1, 1])


@pytest.mark.parametrize("kind", ["cu", "cubin", "fatbin"])
def test_cuda_source_and_binaries(h100, tmp_path, kind):
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        pytest.skip("the CUDA toolkit is not installed")
    (tmp_path / "scale.cu").write_text("__global__ void scale(float *x, int n) { x[n] *= 2; }")
    if kind != "cu":
        subprocess.run([nvcc, "-arch=sm_90", f"-{kind}", "scale.cu"], cwd=tmp_path, check=True)
    arguments = [f"scale.{kind}", *SCALE[1:]]
    result = h100.json("bench", *arguments)
    assert (result["kernel"], result["framework"]) == ("scale", "cuda")
    assert result["joules"] == pytest.approx(0.16, abs=result["joules_error"])
    assert "--arg 'i64=9'" in h100("bench", *arguments[:-1], "i64=9", status=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["bench", "--builtin=fma"],
        ["bench", "k.cl", "--grid=1", "--block=1"],
        ["tune", "k.cl", "-pN=1", "--grid=1", "--block=N"],
    ],
)
def test_a_gpu_that_cannot_compute_points_to_a_device_that_can(gpuerg, tmp_path, command):
    (tmp_path / "k.cl").write_text("kernel void k(void) {}")
    gpuerg.use_fakes("nvml", "cuda", gpus="cuda_error=100").use_opencl()
    done = gpuerg(*command, status=1)
    assert "--device 1 selects" in done.stderr
    assert "--device 0" not in done.stderr


def test_text_and_csv_of_the_built_in_kernels(h100):
    done = h100("bench", "--builtin", "fma", "--max-time", "500ms")
    for part in ("Energy per launch:", "Time per launch:", "launches", "FLOP/J", "about 5%"):
        assert part in done.stdout
    assert done.stderr == ""
    text = h100("bench", "--builtin=copy", "--scale=0.01", "--max-time=0.5", "--format=csv").stdout
    [row] = csv.DictReader(io.StringIO(text))
    assert float(row["bytes_per_joule"]) > 0
    assert row["name"].startswith("NVIDIA")


def test_ctrl_c_gives_the_figures_so_far(scale):
    ours, theirs = pty.openpty()
    process = scale.start("bench", *SCALE, "--min-time", "1h", stderr=theirs)
    os.close(theirs)
    progress = b""
    while b"per launch" not in progress:
        progress += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    text = process.stdout.read()
    os.close(ours)
    assert "Energy per launch" in text
    assert "interrupted" in text
    assert process.wait() == 0


def test_a_kernel_gets_the_arguments_that_were_described(gpuerg, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "show.cl").write_text(OPENCL)
    (tmp_path / "src" / "limit.h").write_text("#define LAST (2 * 1024 * 1024 - 1)\n")
    arguments = ["i32[2]=-7", "f32[2M]=random", "f16[3]=1.25", "i64=5G", "local[16]"]
    done = gpuerg.use_opencl()(
        *("bench", "src/show.cl", "--kernel=show", "-DOFFSET=11", "--grid=1,3", "--block=1,2"),
        *(f"--arg={argument}" for argument in arguments),
        "--max-time=0.3",
    )
    assert f"-7 1 1.25 {5 << 30} 11 6\n" in done.stdout


def test_a_modelled_figure_says_so_everywhere(gpuerg):
    arguments = ["bench", "--builtin", "fma", "--scale", 0.01, "--max-time", 0.3]
    result = gpuerg.use_opencl().json(*arguments)
    assert result["method"] == "modelled"
    assert "modelled" in [warning["code"] for warning in result["warnings"]]
    lines = [line for line in gpuerg(*arguments).stdout.splitlines() if line.startswith("  ")]
    with_energy = [line for line in lines if "J" in line or "W " in line]
    assert len(with_energy) >= 3
    assert all("(modelled)" in line for line in with_energy)


def test_a_kernel_that_crashes_on_the_processor_is_explained(gpuerg, tmp_path):
    (tmp_path / "stray.cl").write_text("kernel void k(long at) { *(global int *)at = 1; }")
    arguments = ["stray.cl", "--grid=64", "--block=1", "--arg=i64=8"]
    done = gpuerg.use_opencl()("bench", *arguments, status=-signal.SIGSEGV)
    assert done.stderr.count("past a buffer") == 1


def test_the_compilers_log_is_shown(gpuerg, tmp_path):
    (tmp_path / "bad.cl").write_text("kernel void k(void) { mistake; }")
    done = gpuerg.use_opencl()("bench", "bad.cl", "--grid=1", "--block=1", status=1)
    assert "mistake" in done.stderr
    assert "--device" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "--builtin"),
        (["--builtin", "fast"], 2, "copy or fma"),
        (["--builtin", "fma", "--grid", 1], 2, "--scale"),
        (["--builtin", "fma", "--precision", 5], 2, "1%"),
        (["--builtin", "fma", "--max-time", 0], 2, "above 0"),
        (["--builtin", "fma", "--min-time", 2, "--max-time", 1], 2, "longer than"),
        (["scale.txt"], 2, "language"),
        (["scale.ptx"], 2, "--grid and --block"),
        ([*SCALE, "--grid", "1,2,3,4"], 2, "one to three"),
        ([*SCALE, "--arg", "float=1"], 2, "--arg 'float=1'"),
        ([*SCALE, "-DX"], 2, "already compiled"),
        (["missing.ptx", *SCALE[1:]], 1, "No such file"),
        ([*SCALE, "--kernel", "absent"], 1, "absent"),
        ([*SCALE, "-o", "scale.ptx"], 1, "also an input"),
        ([*SCALE, "--framework", "opencl"], 1, "(?i)opencl"),
        (SCALE[:-2], 1, "argument 1 of scale is not set: it takes 2, counted from 0"),
        ([*SCALE, "-o", "page.html"], 2, "this command writes text, json, csv or prom"),
        ([*SCALE[:-1], "i64=9"], 1, "--arg 'i64=9'"),
    ],
)
def test_bad_input_names_its_cause(scale, arguments, status, cause):
    done = scale("bench", *arguments, status=status)
    assert done.stdout == ""
    assert re.search(cause, done.stderr)


def test_no_device_is_a_failure_with_the_reasons(gpuerg):
    assert "cuda: " in gpuerg("bench", "--builtin", "fma", status=1).stderr


def test_work_gives_joules_per_unit_and_is_what_compare_compares(h100):
    (h100.folder / "scale.ptx").write_text(PTX)
    for count in (100, 200):
        work = ["--label", "attention", "--work", count, "--unit", "token"]
        h100("bench", *SCALE, *work, "-o", f"{count}.json")
    result = h100.json("report", "100.json")
    assert (result["label"], result["work_unit"]) == ("attention", "token")
    assert result["joules_per_unit"] == pytest.approx(result["joules"] / 100)
    assert "per token" in h100("report", "100.json").stdout
    assert h100.json("compare", "100.json", "200.json")["ratio"] == pytest.approx(0.5, rel=0.03)
    assert "go together" in h100("bench", *SCALE, "--work", 1, status=2).stderr

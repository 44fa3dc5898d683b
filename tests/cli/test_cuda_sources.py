"""CUDA source as people have it, through `occupancy`, `bench` and `tune`."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

NVCC = shutil.which("nvcc", path=os.environ["PATH"] + ":/usr/local/cuda/bin")
needs_nvcc = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
HOPPER = ("--arch", "sm_90")
TEMPLATE = """
namespace blas {
template <typename T, int N = 8> __global__ void turn(T *x) {
    __shared__ T ring[N];
    ring[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = ring[N - 1 - threadIdx.x];
}
#ifdef INSTANCES
template __global__ void turn<float, 128>(float *);
template __global__ void turn<double, 128>(double *);
#endif
}
"""
HOST_CODE = """
#include <cstdint>
#include <vector>
int main() { return std::vector<std::uint8_t>(1).empty() + cudaThreadSynchronize(); }
"""
# The fake driver runs PTX alone.
LAUNCH = ("--grid", 1, "--block", 32, "-a", "f32[32]", "-X", "-arch=compute_90")


@pytest.fixture
def counted_nvcc(gpuerg):
    """A function that says how often nvcc has run."""
    path, runs = gpuerg.folder / "nvcc", gpuerg.folder / "runs"
    path.write_text(f'#!/bin/sh\nprintf . >>"{runs}"\nexec "{NVCC}" "$@"\n')
    path.chmod(0o755)
    runs.touch()
    gpuerg.env["CUDACXX"] = str(path)
    return lambda: len(runs.read_text())


@needs_nvcc
@pytest.mark.parametrize("rest", ["", HOST_CODE], ids=["nvrtc", "nvcc"])
@pytest.mark.parametrize(
    ("options", "shared_bytes"),
    [
        (("-k", "blas::turn< double >"), 64),
        (("-k", "blas::turn<float, 2 * HALF>", "-DHALF=64", "-DINSTANCES"), 512),
    ],
)
def test_an_instance_goes_by_its_cpp_name(gpuerg, rest, options, shared_bytes):
    (gpuerg.folder / "k.cu").write_text(TEMPLATE + rest)
    result = gpuerg.json("occupancy", "k.cu", *HOPPER, *options)
    assert [kernel["shared_bytes"] for kernel in result["kernels"]] == [shared_bytes]


@needs_nvcc
def test_a_cubin_has_only_the_instances_that_it_was_built_with(gpuerg):
    (gpuerg.folder / "k.cu").write_text(TEMPLATE)
    assert "instance" in gpuerg("occupancy", "k.cu", *HOPPER, status=1).stderr
    command = [NVCC, "-arch=sm_90", "-cubin", "-DINSTANCES", "k.cu"]
    subprocess.run(command, cwd=gpuerg.folder, check=True)
    result = gpuerg.json("occupancy", "k.cubin", "-k", "turn<double,128>")
    assert [kernel["shared_bytes"] for kernel in result["kernels"]] == [1024]
    assert "no kernel" in gpuerg("occupancy", "k.cubin", "-k", "turn<float,64>", status=1).stderr


@needs_nvcc
def test_names_and_macros_reach_no_shell(gpuerg):
    folder = gpuerg.folder / 'a $(touch ran) "b", `touch ran`'
    folder.mkdir()
    (folder / "turn.h").write_text(TEMPLATE + HOST_CODE)
    source = '\ufeff#include "turn.h"\r\nstatic_assert(sizeof(TEXT) == 15);\r\n'
    (folder / "k.cu").write_text(source, encoding="utf-8")
    options = (folder / "k.cu", *HOPPER, "-k", "blas::turn<ARGUMENTS>", "-DARGUMENTS=int, 3")
    options += ("-D", 'TEXT="$(touch ran)\\n\'"')
    assert gpuerg.json("occupancy", *options)["shared_bytes"] == 12
    refused = gpuerg("occupancy", *options, "-X", "-Xptxas=$(touch ran)", status=1)
    assert "to a shell" in refused.stderr
    assert not (gpuerg.folder / "ran").exists()


@needs_nvcc
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("__global__ void k() { typo(); }", 'k.cu(5): error: identifier "typo"'),
        ("#include <absent.h>", "absent.h: No such file"),
    ],
)
def test_an_error_beside_host_code_is_the_one_shown(gpuerg, line, cause):
    (gpuerg.folder / "k.cu").write_text(HOST_CODE + line)
    message = gpuerg("occupancy", "k.cu", *HOPPER, status=1).stderr
    assert cause in message
    assert "cstdint" not in message


@needs_nvcc
def test_macros_may_have_names_that_the_runtime_s_header_uses(gpuerg):
    older = (
        "int f() { struct cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); return p.clockRate; }"
    )
    kernel = "__global__ void k(T *x) { __shared__ T s[size]; s[*x] = 1; *x = s[x[1]]; }"
    check = "#ifndef __CUDART_API_PER_THREAD_DEFAULT_STREAM\n#error unseen\n#endif"
    loop = "__device__ void g(int *x) {\n#pragma unroll size\nwhile (*x) x++; }"
    lines = ["#include <math.h>", older, kernel, check, loop]
    (gpuerg.folder / "k.cu").write_text("\n".join(lines))
    macros = ["-DTWICE=1", "-DTWICE=1", "-Dclock=2"]
    macros += ["-DT=short", "-X--define-macro=size=8", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]
    assert gpuerg.json("occupancy", "k.cu", *HOPPER, *macros)["shared_bytes"] == 16


@needs_nvcc
def test_a_kernel_may_launch_another(h100):
    (h100.folder / "k.cu").write_text(
        'extern "C" __global__ void child() {}\n'
        'extern "C" __global__ void parent(float *) { child<<<1, 1>>>(); }\n'
    )
    assert "-dlink -cubin" in h100("bench", "k.cu", "-k", "parent", *LAUNCH, status=1).stderr
    link = [NVCC, "-arch=sm_90", "-rdc=true", "-dlink", "-cubin", "-o", "k.cubin", "k.cu"]
    subprocess.run(link, cwd=h100.folder, check=True)
    for name, is_unlinked in (("k.cu", True), ("k.cubin", False)):
        kernels = h100.json("occupancy", name, *HOPPER)["kernels"]
        assert {kernel["kernel"] for kernel in kernels} == {"child", "parent"}
        assert any(kernel["unlinked"] for kernel in kernels) == is_unlinked


def test_without_nvcc_the_message_says_what_to_install(gpuerg):
    (gpuerg.folder / "k.cu").write_text(HOST_CODE)
    failed = gpuerg("occupancy", "k.cu", *HOPPER, status=1, env={"CUDACXX": "/absent"})
    assert "install the CUDA toolkit" in failed.stderr


@needs_nvcc
@pytest.mark.usefixtures("h100")
def test_the_cache_notices_a_changed_header_or_compiler(gpuerg, counted_nvcc):
    gpuerg.use_real_time()  # the times of files are real
    header = gpuerg.folder / "system" / "settings.h"
    header.parent.mkdir()
    header.write_text("#define WORDS 32\n")
    (gpuerg.folder / "k.cu").write_text("#include <settings.h>\n" + TEMPLATE)
    gpuerg.env["CPATH"] = str(header.parent)

    def runs_after_bench():
        time.sleep(0.02)  # a file of the compiler's own tick of the clock counts as changing
        gpuerg("bench", "k.cu", "-k", "blas::turn<float, WORDS>", *LAUNCH, "--max-time", "50ms")
        return counted_nvcc()

    assert [runs_after_bench(), runs_after_bench()] == [1, 1]
    header.write_text("#define WORDS 64\n")
    assert runs_after_bench() == 2
    Path(gpuerg.env["CUDACXX"]).touch()
    assert runs_after_bench() == 3


@needs_nvcc
def test_tune_makes_an_instance_for_each_configuration(h100):
    (h100.folder / "k.cu").write_text(TEMPLATE + HOST_CODE)
    options = ("-k", "blas::turn<float, TILE>", "-p", "TILE=32,64", "--objective", "time")
    result = h100.json("tune", "k.cu", *options, *LAUNCH, "--allow-no-output")
    assert [entry["outcome"] for entry in result["configurations"]] == ["valid", "valid"]


def test_an_old_board_gets_an_nvrtc_that_reaches_it(gpuerg):
    (gpuerg.folder / "k.cu").write_text(".version 7.0\n.entry k(.param .u64 x) { ret; }\n")
    bench = ("bench", "k.cu", *LAUNCH[:-2], "--max-time", "50ms")
    gpuerg.use_fakes("nvml", "cuda", "nvrtc", "nvrtc_12", gpus="capability=7.0")
    gpuerg(*bench)
    gpuerg.use_fakes("nvml", "cuda", "nvrtc", gpus="capability=7.0")
    alone = gpuerg(*bench, status=None)
    if "did not compile" in alone.stderr:
        pytest.skip("a real NVRTC 12 is installed")
    assert "CUDA 12" in alone.stderr

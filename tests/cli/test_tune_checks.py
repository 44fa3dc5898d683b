"""What `gpuerg tune` takes to be right, on PoCL: work against none, totals, stale results."""

import os
import time

import pytest
from cli.test_tune import by_value

SOURCE = """
#include "parts/paths.h"
kernel void work(global float *y, global const float *x) {
#if K != EMPTY
    y[get_global_id(0)] += GAIN * x[get_global_id(0)];
#endif
}
"""
WORK = ["k.cl", "--size", 256, "--block", 64, "--finalists", 1, "--precision", "99%"]
RANDOM = ["-DGAIN=1", "-a", "f32[256]", "-a", "f32[256]"]


@pytest.fixture
def pocl(gpuerg):
    (gpuerg.folder / "parts").mkdir()
    (gpuerg.folder / "parts" / "paths.h").write_text('#include "empty.h"\n')
    (gpuerg.folder / "parts" / "empty.h").write_text("#define EMPTY 1\n")
    (gpuerg.folder / "k.cl").write_text(SOURCE)
    return gpuerg.use_opencl()


def outcomes(result):
    return [entry["outcome"] for entry in result["configurations"]]


def test_a_kernel_that_does_nothing_is_no_reference(pocl):
    result = pocl.json("tune", *WORK, "-p", "K=1,2", *RANDOM)
    assert outcomes(result) == ["wrong_output", "valid"]
    assert result["winner"]["parameters"] == {"K": 2}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-DGAIN=1", "-a", "f32[256]=0", "-a", "f32[256]=0"],
        ["-DGAIN=1", "--scratch", "f32[256]", "-a", "f32[256]"],
        ["-DGAIN=1e-6f", "-a", "f32[256]=1", "-a", "f32[256]"],
        [*RANDOM, "--atol", 2],
    ],
)
def test_there_is_no_winner_if_no_check_can_tell_work_from_none(pocl, arguments):
    done = pocl("tune", *WORK, "-p", "K=2,1", *arguments, status=1)
    assert "told from none" in done.stderr
    assert "Least" not in done.stdout


def test_results_that_were_held_against_no_work_are_not_resumed(pocl):
    search = ["tune", *WORK, "-p", "K=1,2", *RANDOM, "--resume", "r"]
    assert pocl.json(*search, "--allow-no-output")["winner"]["parameters"] == {"K": 1}
    assert outcomes(pocl.json(*search)) == ["wrong_output", "valid"]


def test_results_from_before_a_header_changed_are_not_resumed(pocl):
    search = ["tune", *WORK, "-p", "K=2,1", *RANDOM, "--resume", "r"]
    first = pocl.json(*search)
    header, journal = pocl.folder / "parts" / "empty.h", pocl.folder / "r"
    header.touch()
    assert pocl.json(*search)["resumed_count"] == 2
    header.write_text("#define EMPTY 0\n")
    before = journal.read_text()
    assert "before empty.h changed" in pocl(*search, status=2).stderr
    assert journal.read_text() == before
    assert pocl.json(*search[:-2])["search_id"] != first["search_id"]

    # A file of 1.0.0 lists no headers.
    journal.write_text("".join(line for line in before.splitlines(True) if ".h" not in line))
    os.utime(header, (time.time() + 60,) * 2)
    assert "before empty.h changed" in pocl(*search, status=2).stderr
    os.utime(header, (0, 0))
    assert pocl.json(*search)["resumed_count"] == 2


SUMS = """
kernel void sums(global TYPE *sums, global const TYPE *x) {
    TYPE sum = 0;
    for (int i = LOSSY; i < PART; i++)
        sum += x[get_global_id(0) * PART + i];
    sums[get_global_id(0)] = sum;
}
"""


@pytest.mark.parametrize(("name", "kind"), [("float", "f32"), ("uint", "u32")])
def test_partial_sums_are_compared_by_their_total(pocl, name, kind):
    (pocl.folder / "sums.cl").write_text(SUMS)
    options = ["-p", "PART=8,16", "-p", "LOSSY=0,1", "--grid", "256 / PART", "--block", 1]
    options += ["--total", f"{kind}[32]", "-a", f"{kind}[256]", "--finalists", 1]
    result = pocl.json("tune", "sums.cl", f"-DTYPE={name}", *options)
    assert outcomes(result) == ["valid", "wrong_output"] * 2


def test_words_are_values(pocl):
    options = ["-p", "GAIN=(float)1.5,(double)1.5,(unsigned int)1.5,unused", "-p", "K=0.5,2"]
    options += ["-c", "GAIN != unused and K * 2 == 1", "-a", "f32[256]", "-a", "f32[256]"]
    (pocl.folder / "k.cl").write_text(SOURCE.replace("K != EMPTY", "1"))
    entries = by_value(pocl.json("tune", *WORK, *options), "GAIN")
    assert {word: entry["outcome"] for word, entry in entries.items()} == {
        "(float)1.5": "valid",
        "(double)1.5": "valid",
        "(unsigned int)1.5": "wrong_output",
    }
    assert entries["(float)1.5"]["parameters"]["K"] == 0.5


def test_bfloat16_is_compared_as_a_real(pocl):
    # Three units in the last place are 2% of a bfloat16, and 0.3% of a binary16.
    source = "kernel void k(global ushort *y) { y[get_global_id(0)] = 0x3f80 + K; }"
    (pocl.folder / "k.cl").write_text(source)
    search = ["tune", *WORK, "-p", "K=0,1,3", "--out", "bf16[256]"]
    assert outcomes(pocl.json(*search)) == ["valid", "valid", "wrong_output"]
    assert outcomes(pocl.json(*search, "--rtol", 0.05)) == ["valid"] * 3


def test_the_types_are_those_of_the_kernel(pocl):
    done = pocl(
        "tune", *WORK, "-p", "K=2", "-DGAIN=1", "-a", "f64[256]", "-a", "f32[256]", status=1
    )
    assert "takes a buffer of f32, not a buffer of f64" in done.stdout


def test_a_fault_deep_in_a_large_output_is_found(pocl):
    source = "kernel void k(global int *y) { int i = get_global_id(0); y[i] = i + (i == K); }"
    (pocl.folder / "k.cl").write_text(source)
    options = ["--size", 1310784, "--block", 64, "--out", "i32[1310784]", "--finalists", 1]
    result = pocl.json("tune", "k.cl", "-p", "K=-1,1310783", *options)
    assert "element 1310783 differs" in result["configurations"][1]["message"]

"""gpuerg tune on PoCL, where kernels really run, and on a fake GPU, where they draw power."""

import json
import re
import signal
from pathlib import Path

import pytest
from support.results import codes

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "tune"

FAULTY = """
__kernel void scale(__global float *out, __global float *in_place, __global volatile int *zero) {
    int i = get_global_id(0);
#if FAULT == 1
    this does not compile;
#elif FAULT == 2
    if (i == 77) return;
#elif FAULT == 3
    if (i == 5) in_place[i] = NAN;
#elif FAULT == 4
    ((__global volatile int *)(size_t)zero[0])[i] = 1;
#elif FAULT == 5
    while (i == 0 && zero[0] == 0) {}
#endif
    out[i] = 0;
    in_place[i] = in_place[i] * 2 + (FAULT == 6 ? 0.1f : 0);
}
"""
FAULTY_OPTIONS = ["--size", 4096, "--block", "FAULT == 7 ? 1 << 20 : 64", "--finalists", 1]
FAULTY_OPTIONS += ["--out", "f32[4096]", "-a", "f32[4096]", "-a", "i32[1]=0"]

# Microseconds, and watts above the 120 of idle. 1 is the fastest; 2 is slow, but uses least.
LOADS = {0: (2000, 300), 1: (400, 560), 2: (1000, 60), 3: (500, 340), 4: (9000, 10)}
# The fake driver reads a kernel's time and power from a comment in its PTX.
FAKE = "".join(
    f'#if K == {k}\n#define LOAD "// fake: seconds={micros}e-6 watts={watts}"\n#endif\n'
    for k, (micros, watts) in LOADS.items()
)
FAKE += """
__device__ __noinline__ void load() { asm volatile(LOAD); }
extern "C" __global__ void work(float *data) { load(); }
"""
FAKE_OPTIONS = ["work.cu", "-p", "K=0:4", "--grid", 1, "--block", 32, "-a", "f32[16]"]
FAKE_OPTIONS += ["-X", "-arch=compute_90", "--allow-no-output"]


def by_value(result, name):
    return {entry["parameters"][name]: entry for entry in result["configurations"]}


@pytest.fixture
def pocl(gpuerg):
    (gpuerg.folder / "scale.cl").write_text(FAULTY)
    return gpuerg.use_opencl()


@pytest.fixture
def board(h100):
    (h100.folder / "work.cu").write_text(FAKE)
    probe = h100("occupancy", "work.cu", "-DK=0", "--arch", "sm_90", status=None)
    if "needs NVRTC" in probe.stderr:
        pytest.skip("NVRTC is not installed")
    return h100


def test_each_fault_is_recorded_and_the_search_goes_on(pocl):
    options = ["scale.cl", "-p", "FAULT=1,0,2:8", *FAULTY_OPTIONS]
    # One kernel crashes on purpose, which ASan would report.
    result = pocl.json("tune", *options, "--timeout", 5, env={"ASAN_OPTIONS": "handle_segv=0"})
    entries = by_value(result, "FAULT")
    assert [entries[fault]["outcome"] for fault in range(9)] == [
        *("valid", "compile_failed", "wrong_output", "wrong_output", "crashed", "hung"),
        *("wrong_output", "cannot_launch", "valid"),
    ]
    assert "scale.cl:5" in entries[1]["message"]
    assert "element 77 was not written" in entries[2]["message"]
    assert "argument 1 (from 0), element 5 is nan" in entries[3]["message"]
    assert result["reference"]["parameters"] == {"FAULT": 0}
    assert result["winner"]["parameters"]["FAULT"] in (0, 8)
    assert (result["objective"], result["winner"]["method"]) == ("time", "modelled")
    assert result["saving"]["energy"] is None
    assert "time_only" in codes(result)


def test_a_hang_is_tried_again_with_a_longer_timeout(pocl):
    search = ["tune", "scale.cl", "-p", "FAULT=0,5", *FAULTY_OPTIONS, "--resume", "r", "--timeout"]
    assert [pocl.json(*search, limit)["resumed_count"] for limit in (4, 4, 4.1)] == [0, 2, 1]


def test_a_search_in_which_nothing_works_says_why(pocl):
    done = pocl("tune", "scale.cl", "-p", "FAULT=1,3", *FAULTY_OPTIONS, status=1)
    assert "no configuration works" in done.stderr
    assert "did not compile" in done.stdout
    assert "element 5 is NaN" in done.stdout
    alone = pocl("tune", "scale.cl", "-p", "FAULT=1", *FAULTY_OPTIONS, status=1)
    assert ", 1 configuration\n" in alone.stdout
    options = ["scale.cl", "-p", "FAULT=0,3", *FAULTY_OPTIONS, "--reference", "FAULT == 3"]
    assert "fits --reference" in pocl("tune", *options, status=1).stderr


def test_a_slower_configuration_wins_by_drawing_less(board):
    result = board.json("tune", *FAKE_OPTIONS)
    winner, entries = result["winner"], by_value(result, "K")
    assert winner["parameters"] == {"K": 2}
    assert winner["joules"] == pytest.approx(0.18, abs=winner["joules_error"])
    saving = result["saving"]
    assert saving["energy"] == pytest.approx(1 - 0.18 / 0.84, abs=saving["energy_error"])
    assert entries[4]["stage"] != "final"
    assert entries[2]["on_front"]
    assert not entries[0]["on_front"]
    assert "no_output" in codes(result)


def test_a_large_space_is_searched_within_the_time_limit(board):
    ptx = ".version 7.0\n.target sm_70\n.visible .entry work() { ret; }\n"
    (board.folder / "work.ptx").write_text(ptx)
    options = [
        "-p",
        "A=1:100",
        "-p",
        "B=1:1000",
        "--grid",
        "B",
        "--block",
        "A",
        "--allow-no-output",
    ]
    result = board.json("tune", "work.ptx", *options, "--max-time", "4s")
    assert result["configuration_count"] == 100_000
    assert result["untried_count"] == 100_000 - len(result["configurations"]) > 0
    assert result["complete"]
    assert result["winner"]
    assert "partial_search" in codes(result)


def test_a_mistake_does_not_outlast_the_trials(h100):
    (h100.folder / "work.ptx").write_text(".version 7.0\n.visible .entry work() { ret; }\n")
    options = ["-p", "A=1:100", "-p", "B=1:1000", "--grid", "B", "--block", "A", "--max-trials=2"]
    done = h100("tune", "work.ptx", *options, "--constant", "typo=f32=1", status=1)
    assert "limit was reached" in done.stderr
    assert "variable typo" in done.stderr


def test_a_template_takes_its_own_parameters_and_constants(board):
    source = """
        __constant__ float gain, unused[2];
        template <typename T, int N>
        __global__ void work(float *x) { x[N] = T(gain + unused[1]); }"""
    (board.folder / "work.cu").write_text(source)
    options = ["-k", "work<T, N>", "-p", "T=float,int", "-p", "N=1", "--constant", "gain=f32=2"]
    result = board.json("tune", *FAKE_OPTIONS, "-c", "K == 0", *options, "--objective", "time")
    assert result["outcomes"]["valid"] == 2
    assert any("(unused)" in warning["message"] for warning in result["warnings"])


def test_every_stage_gives_the_sustained_figure_at_the_power_limit(board):
    board.use_fakes("nvml", "cuda", gpus="limit=600,limiter=1")
    stages = board.json("tune", *FAKE_OPTIONS, "-c", "K == 1")["winner"]["stages"]
    assert stages["final"]["mean_watts"] == pytest.approx(600, rel=0.02)
    for stage in ("glance", "short", "long"):
        assert stages[stage]["joules"] == pytest.approx(stages["final"]["joules"], rel=0.02)


def test_a_slowdown_limits_the_choice(board):
    text = board("tune", *FAKE_OPTIONS, "--max-slowdown", "80%").stdout
    assert "Least energy within 80% of the fastest: K=3\n" in text
    assert "Pareto front" in text


def test_a_sensor_without_quick_samples_is_read_in_whole_ticks(board):
    board.use_fakes("nvml", "cuda", gpus="no_samples")
    result = board.json("tune", *FAKE_OPTIONS, "-c", "K == 1 || K == 2")
    assert result["winner"]["parameters"] == {"K": 2}
    assert result["winner"]["stages"]["glance"]["joules"] == pytest.approx(0.18, rel=0.2)


def test_a_block_that_cannot_fit_is_never_launched(board):
    result = board.json("tune", *FAKE_OPTIONS, "-c", "K == 1", "-a", "local[300000]", status=1)
    assert "no block fits (shared_memory)" in result["configurations"][0]["message"]


def test_an_interrupted_search_resumes_and_refuses_another_search_s_file(board, wait_until):
    journal = board.folder / "search.resume"
    options = [*FAKE_OPTIONS, "--resume", journal]
    process = board.start("tune", *options)
    wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") >= 3)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate()[0]
    assert process.returncode == 1
    whole = journal.read_bytes()

    refusals = {
        "different search": (whole, ["-c", "K > 0"]),
        "another version": (whole.replace(b"tune 1", b"tune 2", 1), []),
        "line 2 of": (whole.replace(b"\n", b"\nf", 1), []),
        "not a search": (b"notes", []),
    }
    for cause, (contents, extra) in refusals.items():
        journal.write_bytes(contents)
        assert cause in board("tune", *options, *extra, status=2).stderr
        assert journal.read_bytes() == contents

    journal.write_bytes(whole + b"0123 torn")
    result = board.json("tune", *options)
    assert result["resumed_count"] >= 1
    assert result["winner"]["parameters"] == {"K": 2}
    assert journal.read_bytes().startswith(whole)
    assert b"torn" not in journal.read_bytes()


def test_report_merges_shards_from_two_boards(board):
    board.use_fakes("nvml", "cuda", gpus="idle=120;idle=130")
    shards = [
        board.start("tune", *FAKE_OPTIONS, "--shard", f"{gpu + 1}/2", "--device", gpu, "--json")
        for gpu in (0, 1)
    ]
    parts = [json.loads(shard.communicate()[0]) for shard in shards]
    assert [set(by_value(part, "K")) for part in parts] == [{0, 1, 3}, {0, 2, 4}]
    for name, part in zip("ab", parts, strict=True):
        (board.folder / name).write_text(json.dumps(part))

    merged = board.json("report", "a", "b")
    assert merged["complete"]
    assert merged["outcomes"]["valid"] == 5
    assert merged["winner"]["parameters"] == {"K": 2}
    assert merged["winner"]["joules_error"] >= 0.05 * merged["winner"]["joules"]
    assert merged["saving"] == pytest.approx(parts[1]["saving"])
    assert "separate_shards" in codes(merged)
    assert len(board("report", "--format", "csv", "a", "b").stdout.splitlines()) == 6
    assert "missing_shards" in codes(board.json("report", "a"))
    assert "repeats shard" in board("report", "a", "a", status=1).stderr
    for content in ("", "Killed\n"):
        (board.folder / "lost").write_text(content)
        assert "lost is neither" in board("report", "lost", "b", status=1).stderr

    # 3% apart is a result on one board, and a tie across two.
    by_value(parts[0], "K")[3]["joules"] = 1.03 * parts[1]["winner"]["joules"]
    (board.folder / "close").write_text(json.dumps(parts[0]))
    assert by_value(board.json("report", "close", "b"), "K")[3]["tied"]

    changes = {"search_id": "different search", "tune_version": "version", "shard": "damaged"}
    for key, cause in changes.items():
        (board.folder / "c").write_text(json.dumps(parts[1] | {key: 7}))
        assert cause in board("report", "a", "c", status=1).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-p", "A=1,,2"], "whole numbers"),
        (["-p", "A=0:8:x2"], "whole numbers"),
        (["-c", "Q > 1"], "no parameter has the name"),
        (["--shard", "3/2"], "I/N"),
        (["work.options"], "@FILE"),
        (["--out", "f32[4]=0"], "starts as NaN"),
        (["--objective", "time", "--max-slowdown", "5%"], "--objective energy"),
        (["--size", "8"], "either --size or --grid"),
        (["--resume", "x", "-o", "x"], "different files"),
    ],
)
def test_bad_usage_is_named(h100, options, cause):
    (h100.folder / "work.cu").write_text(FAKE)
    assert cause in h100("tune", *FAKE_OPTIONS, *options, status=2).stderr


CUDA_AS_OPENCL = """
#define __global__ __kernel
#define __launch_bounds__(threads)
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define threadIdx ((int2)(get_local_id(0), get_local_id(1)))
#define blockIdx ((int2)(get_group_id(0), get_group_id(1)))
"""
PLAIN = {
    "matmul": (
        "for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];",
        "256, 256",
        ["--out", "f32[65536]", "-a", "f32[65536]", "-a", "f32[65536]", "-a", "i32=256"],
        {"BLOCK_X": 32, "BLOCK_Y": 8, "TILE_X": 2, "TILE_Y": 4, "DEPTH": "16"},
    ),
    "stencil": (
        "for (int k = 0; k < 289; k++) sum += a[(y + k / 17) * (n + 16) + x + k % 17] * b[k];",
        "256, 64",
        ["--out", "f32[16384]", "-a", "f32[21760]", "-a", "f32[289]", "-a", "i32=256"],
        {"BLOCK_X": 16, "BLOCK_Y": 8, "TILE_X": 4, "TILE_Y": 2, "USE_SHARED": "0,1"},
    ),
}


@pytest.mark.parametrize("example", PLAIN)
def test_a_cuda_example_agrees_with_the_plain_formula(pocl, example):
    formula, size, arguments, values = PLAIN[example]
    tiled = (EXAMPLES / f"{example}.cu").read_text().replace('extern "C" ', "")
    tiled = re.sub(r"float \*__restrict__", "__global float *", tiled)
    plain = f"""
        __kernel void plain(__global float *c, __global float *a, __global float *b, int n) {{
            int x = get_global_id(0), y = get_global_id(1);
            float sum = 0;
            {formula}
            c[y * n + x] = sum;
        }}"""
    (pocl.folder / "k.cl").write_text(f"{CUDA_AS_OPENCL}#if TILED\n{tiled}#else\n{plain}\n#endif")
    options = [f"-p{name}={value}" for name, value in ({"TILED": "0,1"} | values).items()]
    options += ["--size", size, "--block", "BLOCK_X, BLOCK_Y", "--precision", "99%"]
    options += ["--tile", "BLOCK_X * (TILED ? TILE_X : 1), BLOCK_Y * (TILED ? TILE_Y : 1)"]
    result = pocl.json("tune", "k.cl", *options, *arguments, "--finalists", 1)
    assert result["outcomes"]["valid"] == result["configuration_count"], result["configurations"]
    assert "no_output" not in codes(result)

"""A kernel's arguments: their types, structs, files and constant memory."""

import json
import struct

import pytest
from support.results import codes

OPENCL = """
typedef float real;
typedef float4 reals;
typedef struct { char flag; double gain; int ends[2]; short tag; } Window;
kernel void scale(global float *x, float gain, int count) {}
kernel void aliased(global real *x, global reals *y, global float4 *z, real gain) {}
kernel void pair(float2 by) {}
kernel void halves(global half *x, global ushort *y) {}
kernel void window(Window w, global int *once) {
    if (!once[0]++)
        printf("%d %.2f %d %d %d\\n", w.flag, w.gain, w.ends[0], w.ends[1], w.tag);
}
kernel void words(global ushort *x, global int *once) {
    for (int i = once[0]++ ? 6 : 0; i < 6; i++)
        printf("%x ", x[i]);
}
"""
CUDA = """
#include <cuda_bf16.h>
struct Pair { float a, b; };
namespace filter { __constant__ float taps[16]; }
__constant__ int steps;
template <typename T, int N> __global__ void turn(T *x, const T *y, const T *z, T gain) {}
extern "C" __global__ void plain(__nv_bfloat16 *x, const float4 *__restrict__ y, long n, Pair p) {
    x[0] = filter::taps[steps];
}
"""
LAUNCH = ["--grid", 1, "--block", 1, "--max-time", "10ms"]
PLAIN = "bf16[4] f32[4] i64=1 {f32=1,f32=2}"


def passing(arguments):
    return [f"--arg={argument}" for argument in arguments.split()]


@pytest.fixture
def opencl(gpuerg):
    (gpuerg.folder / "k.cl").write_text(OPENCL)
    gpuerg.use_opencl()

    def bench(kernel, arguments, **options):
        return gpuerg("bench", "k.cl", "-k", kernel, *LAUNCH, *passing(arguments), **options)

    bench.folder = gpuerg.folder
    return bench


@pytest.fixture
def cuda(h100):
    (h100.folder / "k.cu").write_text(CUDA)
    if "NVRTC" in h100("occupancy", "k.cu", "--arch", "sm_90", status=None).stderr:
        pytest.skip("NVRTC is not installed")

    def bench(kernel, arguments, *more, **options):
        # The fake driver finds variables in PTX alone.
        words = ["k.cu", "-X-arch=compute_90", "-k", kernel, *LAUNCH, *passing(arguments), *more]
        return h100("bench", *words, **options)

    return bench


@pytest.mark.parametrize(
    ("kernel", "arguments", "cause"),
    [
        ("scale", "f32[4] i32=2 i32=1", "argument 1 of scale: the parameter is float, "),
        ("scale", "f32[4] f32=2 f32=1", "takes a scalar of i32, not a scalar of f32"),
        ("scale", "f64[4] f32=2 i32=1", "takes a buffer of f32, not a buffer of f64"),
        ("halves", "f32[4] u16[4]", "half*"),
        ("halves", "bf16[4] u16[4]", "not a buffer of bf16"),
        ("aliased", "i32[4] f32[4] f32[4] f32=1", "real*, which takes a buffer of f32"),
        ("aliased", "f32[4] f64[4] f32[4] f32=1", "argument 1"),
        ("aliased", "f32[4] f32[4] f32[4] i32=1", "argument 3"),
        ("pair", "f64=1", "float2, which takes a struct of f32"),
        ("pair", "{i32=1,i32=2}", "float2, which takes a struct of f32"),
        ("scale", "f32[4] {i32=2} i32=1", "argument 1"),
        ("window", "f32=2 i32[1]=0", "Window of 32 bytes, not 4"),
    ],
)
def test_an_opencl_argument_of_another_type_is_refused(opencl, kernel, arguments, cause):
    assert cause in opencl(kernel, arguments, status=1).stderr


def test_vectors_typedefs_and_either_sign_take_their_elements(opencl):
    opencl("aliased", "f32[4] f32[4] f32[4] f32=1")
    opencl("scale", "f32[4] f32=1 u32=1")
    opencl("pair", "{f32=1,f32=2}")
    opencl("pair", "u64=0x3f8000003f800000")


def test_a_struct_is_laid_out_as_in_c(opencl):
    done = opencl("window", "{i8=-1,f64=2.5,i32[2]=7,i16=9} i32[1]=0")
    assert done.stdout.startswith("-1 2.50 7 7 9\n")


def test_bfloat16_has_the_upper_half_of_a_float(opencl):
    assert opencl("words", "bf16[6]=1.5 i32[1]=0").stdout.startswith("3fc0 " * 6)


def npy(descr, shape, data, by_columns=False, version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {by_columns}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


RAMP = struct.pack("<6H", *range(6))


@pytest.mark.parametrize(
    ("kind", "contents"),
    [
        ("u16", npy("<u2", (6,), RAMP)),
        ("u16", npy("<u2", (1, 2, 3), RAMP, version=2)),
        ("u16", npy(">u2", (2, 3), struct.pack(">6H", *range(6)))),
        ("u16", npy("<u2", (2, 3), struct.pack("<6H", 0, 3, 1, 4, 2, 5), by_columns=True)),
        ("bf16", npy("<V2", (6,), RAMP)),
    ],
)
def test_an_array_arrives_row_by_row_however_numpy_saved_it(opencl, kind, contents):
    (opencl.folder / "x.npy").write_bytes(contents)
    assert opencl("words", f"{kind}[6]=x.npy i32[1]=0").stdout.startswith("0 1 2 3 4 5 ")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (npy("<u2", (6,), RAMP)[:-1], "cut short"),
        (npy("<u2", (6,), RAMP)[:20], "cut short"),
        (npy("<f2", (6,), RAMP), "'<f2', not u16"),
        (npy("<u2", (5,), RAMP), "5 elements, not 6"),
        (RAMP, "not a .npy file"),
    ],
)
def test_another_array_is_refused(opencl, contents, cause):
    (opencl.folder / "x.npy").write_bytes(contents)
    assert cause in opencl("words", "u16[6]=x.npy i32[1]=0", status=1).stderr


@pytest.mark.parametrize(
    ("kernel", "arguments", "cause"),
    [
        ("turn<double,2>", "f64[4] f64[4] f32[4] f64=1", "argument 2 of turn: the parameter is d"),
        ("turn<float,2>", "f32[4] f32[4] f32[4] i32=1", "a scalar of f32, not a scalar of i32"),
        ("plain", PLAIN.replace("bf16", "f16"), "__nv_bfloat16*"),
        ("plain", PLAIN.replace("i64=1", "f64=1"), "argument 2"),
        ("plain", PLAIN.replace("i64=1", "i64[1]"), "not a buffer"),
        ("plain", PLAIN.replace(",f32=2", ""), "8 bytes, not 4"),
    ],
)
def test_a_cuda_argument_of_another_type_is_refused(cuda, kernel, arguments, cause):
    assert cause in cuda(kernel, arguments, status=1).stderr


def test_constant_memory_is_filled_by_its_name_or_else_warned_of(cuda):
    def result(*constants):
        options = [f"--constant={constant}" for constant in constants]
        return json.loads(cuda("plain", PLAIN, "--json", *options).stdout)

    messages = {
        warning["code"]: warning["message"] for warning in result("steps=i32=1")["warnings"]
    }
    assert "(filter::taps)" in messages["zero_constant"]
    assert "zero_constant" not in codes(result("steps=i32=0", "filter::taps=f32[16]"))
    refusals = {"tap=f32=1": "it has: ", "taps=f32[17]": "64 bytes, not 68"}
    for constant, cause in refusals.items():
        assert cause in cuda("plain", PLAIN, "--constant", constant, status=1).stderr

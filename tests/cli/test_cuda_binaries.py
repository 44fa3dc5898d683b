"""`occupancy` on what nvcc and the linker write."""

import os
import shutil
import subprocess

import pytest
from support.results import codes

NVCC = shutil.which("nvcc", path=os.environ["PATH"] + ":/usr/local/cuda/bin")
pytestmark = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
HOPPER = ("--arch", "sm_90")
SOURCES = {
    "ring.cu": """
        #ifdef __CUDA_ARCH_FEAT_SM90_ALL
        #define EXTRA 1
        #else
        #define EXTRA 0
        #endif
        static __global__ void turn(int *x) {
            __shared__ int ring[EXTRA + 256];
            ring[threadIdx.x] = x[threadIdx.x];
            __syncthreads();
            x[threadIdx.x] = ring[threadIdx.x ^ 1];
        }
        static void *volatile keep = (void *)turn;
    """,
    "entry.cu": """
        __device__ float mix(const float *x, int n);
        __global__ void entry(float *x, int n) {
            __shared__ float tile[256];
            tile[threadIdx.x] = mix(x, n);
            __syncthreads();
            *x = tile[n];
        }
    """,
    "mix.cu": """
        __device__ float mix(const float *x, int n) {
            float s[48], sum = 0;
            for (int i = 0; i < 48; i++) s[i] = x[i * n];
            for (int r = 0; r < n; r++)
                for (int i = 0; i < 48; i++) s[i] = s[i] * s[(i + 5) % 48] + x[r];
            for (int i = 0; i < 48; i++) sum += s[i];
            return sum;
        }
    """,
}
THREE_TARGETS = " ".join(f"-gencode arch=compute_{a},code=sm_{a}" for a in ("80", "90", "90a"))
COMMANDS = [
    f"nvcc ring.cu {THREE_TARGETS} -c -o three.o",
    "nvcc ring.cu -arch=sm_90 -c -Xcompiler -fPIC -o a.o -Xfatbin -compress-all",
    "nvcc ring.cu -arch=compute_90 -fatbin -o ptx.fatbin",
    "objcopy -O binary -j .nv_fatbin a.o a.fatbin",
    "cp a.o b.o",
    "cc -shared -s a.o b.o -o library.cu",
    "ar rc library.a a.o b.o",
    "nvcc -arch=sm_90 -dc entry.cu mix.cu -Xcompiler -fPIC -Xptxas -v",
    "nvcc -arch=sm_90 -dlink entry.o mix.o -Xcompiler -fPIC -o link.o -Xnvlink -v",
    "cc -shared entry.o mix.o link.o -o linked.so",
    "ar rc linked.a entry.o mix.o link.o",
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    with (folder / "build.log").open("w") as log:
        for command in COMMANDS:
            words = [NVCC if word == "nvcc" else word for word in command.split()]
            subprocess.run(words, cwd=folder, stderr=log, check=True)
    lines = (folder / "build.log").read_text().splitlines(keepends=True)
    (folder / "link.log").write_text("".join(line for line in lines if "nvlink" in line))
    return folder


def shared(result):
    return [(kernel["architecture"], kernel["shared_bytes"]) for kernel in result["kernels"]]


@pytest.mark.parametrize(
    ("name", "count"), [("a.fatbin", 1), ("a.o", 1), ("library.cu", 2), ("library.a", 2)]
)
def test_each_source_files_kernels_are_listed_once(gpuerg, built, name, count):
    assert shared(gpuerg.json("occupancy", built / name)) == [("sm_90", 1024)] * count
    with (built / name).open() as stdin:
        result = gpuerg.json("occupancy", "-", *HOPPER, "-k", "turn", stdin=stdin)
    assert (len(result["kernels"]), codes(result)) == (count, set())


@pytest.mark.parametrize("name", ["plain", "lz4", "zstandard"])
def test_compressed_code_is_read(gpuerg, request, name):
    seed = request.path.parents[1] / "fuzz" / "seeds" / "binaries" / name
    assert shared(gpuerg.json("occupancy", seed)) == [("sm_90", 128)]


def test_only_the_code_for_the_gpu_is_shown(gpuerg, built):
    def of(*options):
        return gpuerg.json("occupancy", built / "three.o", *options)

    assert shared(of()) == [("sm_80", 1024), ("sm_90", 1024), ("sm_90", 1028)]
    assert shared(of(*HOPPER)) == [("sm_90", 1024)]
    assert shared(of("--arch", "sm_90a")) == [("sm_90", 1028)]
    nearest = of("--arch", "sm_86")
    assert (shared(nearest), codes(nearest)) == ([("sm_86", 1024)], {"other_architecture"})
    gpuerg.use_fakes("nvml", "cuda")
    assert shared(of()) == [("sm_90", 1028)]


def test_relocatable_code_has_the_linkers_figures(gpuerg, built):
    unlinked = gpuerg.json("occupancy", built / "entry.o")
    assert (unlinked["shared_bytes"], codes(unlinked)) == (1024, {"unlinked"})
    figures = set()
    for name in ("linked.so", "linked.a", "build.log", "link.log"):
        result = gpuerg.json("occupancy", built / name, *HOPPER)
        assert (shared(result), codes(result)) == ([("sm_90", 1024)], set())
        figures.add(result["registers"])
    assert len(figures) == 1
    assert figures.pop() > max(48, unlinked["registers"])


@pytest.mark.parametrize("name", ["a.fatbin", "a.o", "library.cu", "library.a"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_file_that_is_cut_short_is_refused(gpuerg, built, name, share):
    data = (built / name).read_bytes()
    (gpuerg.folder / "cut").write_bytes(data[: max(9, int(share * len(data)))])
    assert "cut short" in gpuerg("occupancy", "cut", *HOPPER, status=1).stderr


def test_a_file_without_kernels_says_what_it_has(gpuerg, built):
    for path, cause in [
        (gpuerg.path, "no GPU code"),
        (built / "ptx.fatbin", "only PTX"),
        (built / "mix.o", "no kernel"),
    ]:
        assert cause in gpuerg("occupancy", path, *HOPPER, status=1).stderr

"""A plain build for aarch64, with the toolchain file that users get, run under QEMU."""

import json
import os
import re
import struct
from pathlib import Path

import pytest
from packaged import PARALLEL, QUIET, UNOPTIMISED, need, pkg_config

COMPILER = "aarch64-linux-gnu-gcc"
EM_AARCH64 = 183
PROGRAM = "import gpuerg, time\nwith gpuerg.measure('step'): time.sleep(0.5)"
PRINTS_VERSION = (
    "#include <gpuerg/gpuerg.h>\n#include <stdio.h>\nint main() { puts(erg_version()); }"
)


@pytest.fixture(scope="module")
def sysroot(root):
    if not (root / "build/aarch64/packages.txt").exists():
        pytest.skip("scripts/test has not unpacked the aarch64 libraries")
    return root / "build/aarch64"


@pytest.fixture(scope="module")
def cross(run, root, sysroot, tmp_path_factory):
    """The build folder, and beside it "prefix", where it is installed. Both have been moved."""
    need(COMPILER, "make")
    build = tmp_path_factory.mktemp("cross") / "build"
    (headers,) = sysroot.glob("usr/include/python3.*")
    options = ["--toolchain", root / "packaging" / "aarch64.cmake", *UNOPTIMISED, *QUIET]
    options += [f"-DCMAKE_SYSROOT={sysroot}", f"-DPython_INCLUDE_DIR={headers}"]
    options += ["-DPython_EXECUTABLE=/usr/bin/python3", "-DCMAKE_INSTALL_LIBDIR=lib/deeper"]
    options += ["-DGPUERG_WARNINGS_AS_ERRORS=ON", "-DBUILD_TESTING=OFF"]
    run("cmake", "-S", root, "-B", build, *options)
    run("cmake", "--build", build, *PARALLEL)
    run("cmake", "--install", build, "--prefix", build.with_name("first"))
    build.with_name("first").rename(build.with_name("prefix"))
    return build.rename(build.with_name("moved"))


def machines(path):
    """Of each 64-bit ELF header in the file."""
    data = path.read_bytes()
    starts = [found.start() for found in re.finditer(rb"\x7fELF\x02\x01\x01", data)]
    return [struct.unpack_from("<H", data, start + 18)[0] for start in starts]


@pytest.mark.parametrize(
    "name",
    [
        "bin/gpuerg",
        "lib/libgpuerg.so",
        "lib/gpuerg/libgpuerg-inject.so",
        "python/gpuerg/_native.abi3.so",
    ],
)
def test_each_binary_and_the_programs_within_it_are_the_targets(cross, build, name):
    assert machines(cross / name) == [EM_AARCH64] * len(machines(build / name))


def test_what_is_installed_outlives_the_build_folder(run, sysroot, cross, version, tmp_path):
    need("qemu-aarch64")
    assert not any((cross / name).exists() for name in ("tests", "bench", "examples"))
    prefix, qemu = cross.with_name("prefix"), ["qemu-aarch64", "-L", sysroot]
    assert not (prefix / "share/man").exists()
    assert (prefix / "share/bash-completion/completions/gpuerg").is_file()
    bare = {"PATH": os.environ["PATH"], "GPUERG_SYSFS_ROOT": tmp_path, "HOME": tmp_path}
    shown = ["profile", "--", "printenv", "CUDA_INJECTION64_PATH"]
    injector = Path(run(*qemu, prefix / "bin" / "gpuerg", *shown, env=bare).strip())
    assert injector.is_file()
    assert injector.is_relative_to(prefix.resolve() / "lib/deeper")
    flags = [*pkg_config(run, prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib/deeper"]
    run(COMPILER, "-x", "c", "-", *flags, "-o", tmp_path / "main", input=PRINTS_VERSION)
    assert run(*qemu, tmp_path / "main", env=bare).strip() == version


@pytest.mark.real_time
def test_run_records_a_python_program_and_report_reads_it(
    run, root, build, sysroot, cross, fake_drivers, tmp_path
):
    need("qemu-aarch64")
    includes = [f"-I{root / name}" for name in ("include", "src", "tests")]
    fake = [*root.glob("tests/fakes/nvml/*.c"), *root.glob("tests/fakes/board/*.c")]
    shared = ["-D_GNU_SOURCE", "-shared", "-fPIC", "-o", tmp_path / "libnvidia-ml.so.1"]
    run(COMPILER, *includes, *shared, *fake, "-lm")
    machine = fake_drivers | {"LD_LIBRARY_PATH": tmp_path, "PYTHONPATH": cross / "python"}
    qemu = ["qemu-aarch64", "-L", sysroot]
    gpuerg, recording = [*qemu, cross / "bin" / "gpuerg"], tmp_path / "run.db"
    python = [*qemu, sysroot / "usr/bin/python3", "-B", "-c", PROGRAM]
    run(
        *gpuerg,
        "run",
        "--record",
        recording,
        "--json",
        "-o",
        tmp_path / "run.json",
        "--",
        *python,
        env=machine,
    )
    live = json.loads((tmp_path / "run.json").read_text())
    assert live["mean_watts"] == pytest.approx(120, rel=0.05)
    assert [region["label"] for region in live["regions"]] == ["step"]
    for command in (gpuerg, [build / "bin" / "gpuerg"]):
        reported = json.loads(run(*command, "report", "--json", recording))
        assert reported["joules"] == pytest.approx(live["joules"])

"""A build for aarch64, with the toolchain file that users get."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from packaged import CONSUMER, PARALLEL, UNOPTIMISED, need

COMPILER = "aarch64-linux-gnu-gcc"
EM_AARCH64 = 183
# The command's libraries are not installed for the target, but their headers suit any processor.
HEADERS = {"jansson": "jansson*.h", "sqlite3": "sqlite3.h", "libmicrohttpd": "microhttpd.h"}
HEADERS |= {"libelf": "[gl]*elf.h", "liblz4": "lz4.h", "libzstd": "zstd*.h"}


def lend_headers(run, folder):
    for package, pattern in HEADERS.items():
        for header in Path(run("pkg-config", "--variable=includedir", package).strip()).glob(
            pattern
        ):
            shutil.copy(header, folder)
        version = run("pkg-config", "--modversion", package)
        text = f"Name: {package}\nDescription: -\nCflags: -I{folder}\nVersion: {version}"
        (folder / f"{package}.pc").write_text(text)


@pytest.fixture(scope="module")
def cross(run, root, tmp_path_factory):
    need(COMPILER, "ninja")
    build, headers = tmp_path_factory.mktemp("cross"), tmp_path_factory.mktemp("headers")
    lend_headers(run, headers)
    options = ["--toolchain", root / "packaging" / "aarch64.cmake", "-G", "Ninja", *UNOPTIMISED]
    options += ["-DGPUERG_WARNINGS_AS_ERRORS=ON", "-DBUILD_TESTING=OFF"]
    environment = os.environ | {"PKG_CONFIG_PATH": str(headers)}
    run("cmake", "-S", root, "-B", build, *options, env=environment)
    run("cmake", "--build", build, *PARALLEL, "--target", "gpuerg", "gpuerg_inject")
    return build


def machines(path):
    """Of each 64-bit ELF header in the file."""
    data = path.read_bytes()
    starts = [found.start() for found in re.finditer(rb"\x7fELF\x02\x01\x01", data)]
    return [struct.unpack_from("<H", data, start + 18)[0] for start in starts]


def test_the_library_and_the_programs_within_it_are_the_targets(cross, build):
    count = len(machines(build / "lib" / "libgpuerg.so"))
    assert count > 1
    assert machines(cross / "lib" / "libgpuerg.so") == [EM_AARCH64] * count


def test_the_injector_is_the_targets(cross):
    assert set(machines(cross / "lib" / "gpuerg" / "libgpuerg-inject.so")) == {EM_AARCH64}


def test_the_commands_sources_compile(run, cross):
    main = "cli/CMakeFiles/gpuerg_command.dir/main.c.o"
    run("cmake", "--build", cross, *PARALLEL, "--target", "gpuerg_commands", main)
    assert set(machines(cross / "lib" / "libgpuerg_commands.a")) == {EM_AARCH64}


def test_a_program_measures_a_fake_board_under_qemu(
    run, root, cross, version, fake_drivers, tmp_path
):
    need("qemu-aarch64")
    includes = [f"-I{root / name}" for name in ("include", "src", "tests")]
    fake = [*root.glob("tests/fakes/nvml/*.c"), *root.glob("tests/fakes/board/*.c")]
    shared = ["-D_GNU_SOURCE", "-shared", "-fPIC", "-o", tmp_path / "libnvidia-ml.so.1"]
    run(COMPILER, *includes, *shared, *fake, "-lm")
    program = tmp_path / "main"
    run(COMPILER, *includes, CONSUMER / "main.c", f"-L{cross / 'lib'}", "-lgpuerg", "-o", program)
    system = Path(run(COMPILER, "-print-file-name=libc.so.6").strip()).resolve().parents[1]
    fake_drivers["LD_LIBRARY_PATH"] = f"{tmp_path}:{cross / 'lib'}"
    printed = run("qemu-aarch64", "-L", system, program, env=fake_drivers).split()
    assert printed[0] == version
    assert float(printed[1]) == pytest.approx(120, rel=0.05)

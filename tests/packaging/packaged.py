"""What the tests of packaging share."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

CONSUMER = Path(__file__).with_name("consumer")
UNOPTIMISED = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0"]
# Make starts CMake for each line of progress.
QUIET = ["-DCMAKE_RULE_MESSAGES=OFF"]
PARALLEL = ["--parallel", len(os.sched_getaffinity(0))]


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"there is no {program}")


def needed_libraries(run, path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", path))


def pkg_config(run, prefix, *options):
    (file,) = prefix.rglob("gpuerg.pc")
    environment = os.environ | {"PKG_CONFIG_LIBDIR": str(file.parent), "PKG_CONFIG_PATH": ""}
    return shlex.split(run("pkg-config", *options, "gpuerg", env=environment))


def options_by_command(run, gpuerg):
    """The long options that --help lists."""
    names = re.findall(r"^  (\w+) ", run(gpuerg, "--help"), re.MULTILINE)
    assert "run" in names
    tables = {name: run(gpuerg, name, "--help").split("\nOptions:\n")[1] for name in names}
    return {name: re.findall(r"^ +(?:-\w, )?(--\S+)", text, re.M) for name, text in tables.items()}


def assert_consumer_measures(run, program, version, machine):
    """The fake board idles at 120 W."""
    printed_version, watts = run(program, env=machine).split()
    assert printed_version == version
    assert float(watts) == pytest.approx(120, rel=0.05)


def assert_command_keeps_to(run, prefix, machine):
    """It uses the library and the injector of its own prefix."""
    command = prefix / "bin" / "gpuerg"
    library = re.search(r"libgpuerg\.so\.1 => (.*) \(", run("ldd", command, env={}))[1]
    injector = run(command, "profile", "--", "printenv", "CUDA_INJECTION64_PATH", env=machine)
    for path in (Path(library), Path(injector.strip())):
        assert path.is_file()
        assert path.resolve().is_relative_to(prefix.resolve())

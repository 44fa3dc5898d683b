"""A plain CMake build, installed, works from wherever its prefix is moved to."""

import os
import shutil

import pytest

PROGRAM = """
#include <gpuerg/gpuerg.h>
#include <stdio.h>
int main(void) { return puts(erg_version()) < 0; }
"""
PARENT_PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(parent C)
include(CTest)
add_subdirectory("{root}" gpuerg)
if(NOT TARGET gpuerg::gpuerg OR TARGET test_base OR TARGET burst_worker OR TARGET example_launch)
  message(FATAL_ERROR "a parent gets the library, without tests, benchmarks or examples")
endif()
"""


@pytest.fixture(scope="module")
def prefix(run, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    build = folder / "build"
    run("cmake", "-S", root, "-B", build, "-DBUILD_TESTING=OFF")
    assert not any((build / name).exists() for name in ("tests", "bench", "examples"))
    run("cmake", "--build", build, "--parallel", len(os.sched_getaffinity(0)))
    run("cmake", "--install", build, "--prefix", folder / "first")
    shutil.rmtree(build)
    return (folder / "first").rename(folder / "moved elsewhere")


def test_the_command_finds_the_library_beside_it(run, prefix):
    command = prefix / "bin" / "gpuerg"
    assert run(command, "--version", env={}).startswith("gpuerg ")
    assert str(prefix) in run("ldd", command, env={})


@pytest.mark.parametrize("library", ["libgpuerg.so", "libgpuerg.a"])
def test_a_program_builds_against_the_installed_files(run, prefix, tmp_path, library):
    (path,) = prefix.rglob(library)
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(PROGRAM)
    run("cc", "-I", prefix / "include", source, path, "-pthread", "-lm", "-ldl", "-o", program)
    version = run(program, env={"LD_LIBRARY_PATH": str(path.parent)})
    assert version.strip() == run(prefix / "bin" / "gpuerg", "--version").split()[1]


def test_a_parent_project_gets_no_tests(run, root, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PARENT_PROJECT.format(root=root))
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")

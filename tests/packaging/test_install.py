"""What `cmake --install` gives works from wherever its prefix is moved to."""

import re
import subprocess

import pytest
from packaged import (
    CONSUMER,
    assert_command_keeps_to,
    assert_consumer_measures,
    need,
    needed_libraries,
    pkg_config,
)

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]


def test_the_command_finds_its_library_and_injector(run, prefix, fake_drivers):
    assert_command_keeps_to(run, prefix, fake_drivers)


def test_the_command_works_through_a_link(run, prefix, version, tmp_path):
    (tmp_path / "gpuerg").symlink_to(prefix / "bin" / "gpuerg")
    assert version in run(tmp_path / "gpuerg", "--version", env={})


def test_the_library_has_its_soname_and_version_node(run, prefix, version):
    (library,) = prefix.rglob("libgpuerg.so")
    assert library.resolve().name == f"libgpuerg.so.{version}"
    assert "soname: [libgpuerg.so.1]" in run("readelf", "--dynamic", library)
    assert "erg_version@@GPUERG_1\n" in run("readelf", "--dyn-syms", "--wide", library)


def test_no_package_file_names_the_checkout_or_the_first_prefix(prefix, root, build):
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        for folder in (root, build, prefix.parent, "/usr/local"):
            assert f"{folder}/" not in file.read_text(), file


@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -std=c++17 -x c++"])
def test_pkg_config_links_the_shared_library(
    run, prefix, version, fake_drivers, tmp_path, compiler
):
    need(compiler.split()[0])
    assert pkg_config(run, prefix, "--modversion") == [version]
    program, flags = tmp_path / "main", pkg_config(run, prefix, "--cflags", "--libs")
    run(*compiler.split(), *STRICT, CONSUMER / "main.c", *flags, "-o", program)
    assert "libgpuerg.so.1" in needed_libraries(run, program)
    fake_drivers["LD_LIBRARY_PATH"] += f":{next(prefix.rglob('libgpuerg.so')).parent}"
    assert_consumer_measures(run, program, version, fake_drivers)


def test_pkg_config_links_the_static_library(run, prefix, version, fake_drivers, tmp_path):
    flags = pkg_config(run, prefix, "--static", "--cflags", "--libs")
    flags[flags.index("-lgpuerg")] = "-l:libgpuerg.a"
    run("cc", CONSUMER / "main.c", *flags, "-o", tmp_path / "main")
    assert "libgpuerg.so.1" not in needed_libraries(run, tmp_path / "main")
    assert_consumer_measures(run, tmp_path / "main", version, fake_drivers)


def test_a_wholly_static_program_loads_no_driver_and_says_so(run, prefix, fake_drivers, tmp_path):
    flags = pkg_config(run, prefix, "--static", "--cflags", "--libs")
    run("cc", "-static", CONSUMER / "main.c", *flags, "-o", tmp_path / "main")
    assert needed_libraries(run, tmp_path / "main") == []
    done = subprocess.run(
        [tmp_path / "main"], env=fake_drivers, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    assert "-static cannot load libnvidia-ml.so.1" in done.stdout


def test_a_program_that_is_started_by_its_loader_is_not_static(run, prefix, fake_drivers):
    command = prefix / "bin" / "gpuerg"
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "--program-headers", command))[1]
    assert "nvml counter" in run(loader, command, "devices", env=fake_drivers)


def find_package(prefix, folder, language, wanted):
    settings = {"CMAKE_PREFIX_PATH": prefix, "LANGUAGE": language, "WANTED_VERSION": wanted}
    options = [f"-D{name}={value}" for name, value in settings.items()]
    return ["cmake", "-S", CONSUMER / "find_package", "-B", folder, *options]


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package_gives_both_libraries(run, prefix, version, fake_drivers, tmp_path, language):
    need("c++")
    folder = tmp_path / "build"
    run(*find_package(prefix, folder, language, "1.0"))
    run("cmake", "--build", folder)
    for name, is_shared in (("shared", True), ("static", False)):
        assert ("libgpuerg.so.1" in needed_libraries(run, folder / name)) == is_shared
        assert_consumer_measures(run, folder / name, version, fake_drivers)


def test_find_package_refuses_another_major_version(prefix, version, tmp_path):
    command = find_package(prefix, tmp_path, "C", "2")
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode != 0
    assert f"version: {version}" in done.stderr


def test_without_scdoc_only_the_man_pages_are_left_out(run, root, tmp_path):
    said = run("cmake", "-S", root, "-B", tmp_path, "-DBUILD_TESTING=OFF", "-DGPUERG_SCDOC=OFF")
    assert "the man pages are left out" in said
    installed = (tmp_path / "packaging/help/cmake_install.cmake").read_text()
    assert "share/bash-completion/completions" in installed
    assert "share/man" not in installed

"""A CMake project fetches gpuerg from a git URL, and builds it as a part of itself."""

import os

import pytest
from packaged import CONSUMER, PARALLEL, QUIET, assert_consumer_measures, need, needed_libraries


@pytest.fixture(scope="module")
def parent(run, root, tmp_path_factory):
    need("git")
    folder = tmp_path_factory.mktemp("parent")
    source, build = folder / "source.git", folder / "build"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    # A repository of the working tree, which need not be committed, or be a repository at all.
    git = ["git", f"--git-dir={source}", f"--work-tree={root}"]
    git += ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    run("git", "init", "--bare", "--initial-branch=main", source, env=environment)
    run(*git, "add", ".", cwd=root, env=environment)
    run(*git, "commit", "--no-verify", "--message", "All", cwd=root, env=environment)
    # It is through pkg-config that Jansson, SQLite and cmocka are found.
    options = [f"-DURL={source.as_uri()}", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"]
    run("cmake", "-S", CONSUMER / "fetch_content", "-B", build, *QUIET, *options, env=environment)
    run("cmake", "--build", build, *PARALLEL, env=environment)
    return build


@pytest.mark.parametrize(("name", "is_shared"), [("shared", True), ("static", False)])
def test_its_programs_measure(run, parent, version, fake_drivers, name, is_shared):
    assert ("libgpuerg.so.1" in needed_libraries(run, parent / name)) == is_shared
    assert_consumer_measures(run, parent / name, version, fake_drivers)


def test_its_settings_stay_as_they_were(parent):
    before, after = (
        set((parent / f).read_text().splitlines()) for f in ("before.txt", "after.txt")
    )
    assert "CMAKE_BUILD_TYPE=" in before
    assert before ^ after == set()


def test_it_installs_nothing_of_ours(run, parent, tmp_path):
    run("cmake", "--install", parent, "--prefix", tmp_path)
    assert list(tmp_path.iterdir()) == []

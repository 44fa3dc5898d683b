"""What scripts/release makes: it runs on an old glibc, and takes nothing else from the system."""

import json
import os
import platform
import re
import runpy
import shutil
import sys
import tarfile
import zipfile

import pytest
from packaged import assert_command_keeps_to

MACHINE = platform.machine()


@pytest.fixture(scope="module")
def release(run, root, tmp_path_factory):
    if not (root / "build/release-tools/packages.txt").exists():
        pytest.skip(
            "scripts/test has not installed the release tools, which takes micromamba or conda"
        )
    folder = tmp_path_factory.mktemp("release")
    run(root / "scripts" / "release", folder, env=os.environ | {"CMAKE_BUILD_TYPE": "None"})
    return folder


@pytest.fixture
def on_old_glibc(root):
    """The words that start a program on the glibc of the release tools' sysroot."""
    (loader,) = root.glob("build/release-tools/*/sysroot/lib64/ld-2.28.so")
    return [loader, "--library-path", loader.parent]


def test_the_tarball_runs_on_glibc_2_28(
    run, release, version, on_old_glibc, fake_drivers, tmp_path
):
    name = f"gpuerg-{version}-linux-{MACHINE}"
    with tarfile.open(release / f"{name}.tar.gz") as archive:
        assert {member.uid for member in archive} == {0}
    run("tar", "-xf", release / f"{name}.tar.gz", cwd=tmp_path)
    prefix = tmp_path / name
    assert_command_keeps_to(run, prefix, fake_drivers)
    assert "MIT" in (prefix / "share/doc/gpuerg/bundled/README").read_text()
    assert any((prefix / "share/doc/gpuerg/bundled/jansson").iterdir())

    recording = tmp_path / "run.db"
    command = prefix / "bin" / "gpuerg"
    run(command, "run", "--record", recording, "--", "sleep", "0.3", env=fake_drivers)
    # Without the simulated clock's library, which needs this machine's glibc.
    result = json.loads(run(*on_old_glibc, command, "report", "--json", recording, env={}))
    assert result["mean_watts"] == pytest.approx(120, rel=0.05)


def test_the_wheel_is_manylinux_2_28(run, release, version, fake_drivers, tmp_path):
    wheel = release / f"gpuerg-{version}-cp310-abi3-manylinux_2_28_{MACHINE}.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert any("dist-info/licenses/bundled/jansson/" in name for name in archive.namelist())
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", site, wheel)
    for binary in [site / "gpuerg/bin/gpuerg", *site.rglob("*.so*")]:
        minors = re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-T", binary))
        assert max(map(int, minors)) <= 28, binary
    program = "import gpuerg\nwith gpuerg.measure('step'): pass"
    command = [
        "-m",
        "gpuerg",
        "run",
        "--json",
        "-o",
        tmp_path / "run.json",
        "--record",
        tmp_path / "run.db",
        "--",
    ]
    run(
        sys.executable,
        *command,
        sys.executable,
        "-c",
        program,
        env=fake_drivers | {"PYTHONPATH": site},
    )
    assert json.loads((tmp_path / "run.json").read_text())["regions"][0]["label"] == "step"


def test_the_check_refuses_a_binary_that_needs_a_newer_glibc(root, tmp_path):
    check = runpy.run_path(root / "packaging" / "release.py")["check"]
    shutil.copy(shutil.which("true"), tmp_path)
    check(tmp_path, "3.0")
    with pytest.raises(SystemExit, match=r"true needs glibc 2\."):
        check(tmp_path, "2.3")

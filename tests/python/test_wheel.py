"""pip builds a wheel from a git URL, which works on its own in a fresh environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = "import gpuerg\nwith gpuerg.measure('step') as m: pass\nprint(m.devices[0].name)"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=550, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pytest.importorskip("scikit_build_core")
    if not shutil.which("git"):
        pytest.skip("there is no git")
    folder = tmp_path_factory.mktemp("wheel")
    # A repository of the working tree, which need not be committed, or be a repository at all.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    git = ["git", f"--git-dir={folder / 'source.git'}", f"--work-tree={ROOT}"]
    git += ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    run("git", "init", "--bare", folder / "source.git", env=environment)
    run(*git, "add", ".", cwd=ROOT, env=environment)
    run(*git, "commit", "--no-verify", "--message", "All", cwd=ROOT, env=environment)
    pip = [sys.executable, "-m", "pip", "wheel", "--no-index", "--no-build-isolation"]
    url = f"git+{(folder / 'source.git').as_uri()}"
    unoptimised = "--config-settings=cmake.build-type=None"
    run(*pip, unoptimised, "--no-cache-dir", "--wheel-dir", folder, url, env=environment)
    return next(folder.glob("gpuerg-*-cp310-abi3-*.whl"))


@pytest.fixture(scope="module")
def venv(wheel):
    folder = wheel.with_name("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    # Our own pip, since installing another takes seconds.
    settings = os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")}
    run(folder / "bin" / "python", "-m", "pip", "install", "--no-index", wheel, env=settings)
    return folder


def test_it_is_typed_and_holds_the_library_once(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"gpuerg/py.typed", "gpuerg/_native.pyi"} <= set(names)
    assert [name for name in names if "/libgpuerg." in name] == ["gpuerg/lib/libgpuerg.so.1"]


def test_it_needs_only_the_c_library_from_the_system(venv):
    (package,) = venv.glob("lib/python*/site-packages/gpuerg")
    for binary in ("bin/gpuerg", "_native.abi3.so", "lib/gpuerg/libgpuerg-inject.so"):
        found = re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", package / binary))
        outside = {name for name, path in found if not path.startswith(str(package))}
        assert "libc" in outside
        assert outside <= {"libc", "libm", "libdl", "libpthread", "librt", "libresolv", "libgcc_s"}


def test_the_command_records_the_packages_regions(venv, machine, tmp_path):
    result = tmp_path / "result.json"
    command = [venv / "bin" / "gpuerg", "profile", "--json", "-o", result, "--"]
    printed = run(*command, venv / "bin" / "python", "-c", PROGRAM, env=machine, cwd=tmp_path)
    assert "H100" in printed
    assert json.loads(result.read_text())["joules"] > 0
    assert '"step"' in result.read_text()


def test_a_profiled_program_gets_the_wheels_injector_and_nothing_of_pythons(venv, machine):
    shown = "env; grep SigIgn /proc/self/status"
    printed = run(venv / "bin" / "gpuerg", "profile", "--", "sh", "-c", shown, env=machine)
    injector = Path(re.search(r"CUDA_INJECTION64_PATH=(.*)", printed)[1])
    assert injector.is_file()
    assert injector.is_relative_to(venv.resolve())
    assert "LC_CTYPE" not in printed
    assert run("sh", "-c", shown, env=machine).splitlines()[-1] in printed

"""GPUERG_BUILD_DIR names the build folder; by default it is build/dev in this checkout."""

import os
import subprocess
from pathlib import Path

import pytest
from support.clock import clock_settings


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build(root):
    return Path(os.environ.get("GPUERG_BUILD_DIR", root / "build" / "dev")).resolve()


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, and returns its standard output."""

    def run(*command, **options):
        done = subprocess.run(
            list(map(str, command)), capture_output=True, encoding="utf-8", timeout=550, **options
        )
        assert done.returncode == 0, f"{command}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


@pytest.fixture
def fake_drivers(clock, build, tmp_path):
    """The environment of a machine whose only device is a fake NVIDIA board."""
    nothing, load = tmp_path / "nothing", tmp_path / "load"
    nothing.mkdir()
    load.touch()
    fakes = build / "tests" / "fakes"
    return {
        "PATH": os.environ["PATH"],
        "LD_LIBRARY_PATH": f"{fakes / 'nvml'}:{fakes / 'cuda'}",
        "FAKE_GPU_LOAD": load,
        "GPUERG_SYSFS_ROOT": nothing,
        "OCL_ICD_VENDORS": nothing,
        "XDG_CACHE_HOME": tmp_path / "cache",
        **clock_settings(),
    }

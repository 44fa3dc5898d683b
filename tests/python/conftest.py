"""Runs a test's program in an interpreter of its own: the built package, on the fake drivers.

GPUERG_BUILD_DIR names the build folder; by default it is build/dev in this checkout.
"""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support.clock import clock_settings

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("GPUERG_BUILD_DIR", HERE.parents[1] / "build" / "dev")).resolve()
TORCH_PYTHON = HERE.parents[1] / ".venv" / "torch" / "bin" / "python"
# PyTorch, pandas and Python 3.12 itself leave their objects behind, so stacks are not needed.
LEAKS_ALLOWED = {"ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0"}
# Collecting garbage would take a third of the time of PyTorch's imports.
RARE_COLLECTIONS = "import gc; gc.set_threshold(200_000)\n"
PRELUDE = "import os, sys, time, gpuerg; from helpers import *\n"


def sanitizer_settings():
    """What an ordinary interpreter needs to load a sanitized build."""
    preload = BUILD / "sanitizer-preload"
    if not preload.exists():
        return {}
    # The leak checker cannot follow pointers through Python's own allocator.
    libraries = f"{os.getenv('LD_PRELOAD', '')}:{preload.read_text()}"
    return {"LD_PRELOAD": libraries, "PYTHONMALLOC": "malloc"}


@pytest.fixture
def machine(clock, tmp_path):
    """The environment of a machine with one fake H100, which idles at 120 W."""
    (tmp_path / "empty").mkdir()
    (tmp_path / "load").touch()
    fakes = (str(BUILD / "tests" / "fakes" / driver) for driver in ("nvml", "cuda"))
    return {
        "PATH": os.environ["PATH"],
        "LD_LIBRARY_PATH": os.pathsep.join([*fakes, *filter(None, [os.getenv("LD_LIBRARY_PATH")])]),
        "GPUERG_SYSFS_ROOT": str(tmp_path / "empty"),
        "OCL_ICD_VENDORS": str(tmp_path / "empty"),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "FAKE_GPU_LOAD": str(tmp_path / "load"),
        "FAKE_CUDA_LOG": str(tmp_path / "cuda.log"),
        **clock_settings(),
    }


@pytest.fixture
def python(machine, tmp_path):
    """Runs a program, whose assertions are the test's. Keywords go into its environment."""

    def run(program, interpreter=sys.executable, timeout=120, **environment):
        script = tmp_path / "program.py"
        script.write_text(PRELUDE + textwrap.dedent(program))
        path = {"PYTHONPATH": f"{BUILD / 'python'}{os.pathsep}{HERE / 'stand_ins'}"}
        done = subprocess.run(
            [interpreter, "-B", script],
            env=machine | path | sanitizer_settings() | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr
        assert done.stderr == "", done.stderr

    return run


@pytest.fixture
def real_torch(python):
    """As `python`, where `torch` is imported, and is PyTorch's build for the processor."""
    if not TORCH_PYTHON.exists():
        pytest.skip("scripts/test has not installed PyTorch, which takes micromamba or conda")

    def run(program, **environment):
        # The stand-ins go last on the path, so that only their helpers are found.
        start = "sys.path.sort(key=lambda folder: 'stand_ins' in folder); import torch\n"
        environment |= {"OMP_NUM_THREADS": "1", **LEAKS_ALLOWED}
        python(RARE_COLLECTIONS + start + textwrap.dedent(program), TORCH_PYTHON, **environment)

    return run


@pytest.fixture
def real_trainers(real_torch):
    """As `real_torch`, with transformers and Lightning at hand, and quiet."""
    if not any(TORCH_PYTHON.parents[1].glob("lib/*/site-packages/lightning")):
        pytest.skip("scripts/test has not installed transformers and Lightning")
    quiet = {"PYTHONWARNINGS": "ignore", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_OFFLINE": "1"}
    return lambda program, **environment: real_torch(program, timeout=400, **quiet, **environment)

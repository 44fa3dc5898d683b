"""Fixtures that run the built command on the fake drivers.

GPUERG_BUILD_DIR names the build folder; by default it is build/dev in this checkout.
"""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from support.clock import clock_settings, stop_clock
from support.pocl import POCL_SETTINGS

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUERG_BUILD_DIR", ROOT / "build" / "dev")).resolve()
TIMEOUT_SECONDS = 120
FOREIGN_SETTINGS = (
    "GPUERG_",
    "FAKE_",
    "CUDA_",
    "ROCR_",
    "GPU_DEVICE_",
    "HIP_",
    "ZE_",
    "OCL_",
    "NO_COLOR",
)


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class Command:
    """gpuerg in an empty folder, on a machine that has no device until the test adds one."""

    def __init__(self, folder):
        self.path = BUILD / "bin" / "gpuerg"
        self.build = BUILD
        self.folder = folder
        self.started = []
        machine = folder.with_name(folder.name + "-machine")
        for name in ("sys", "no-opencl"):
            (machine / name).mkdir(parents=True)
        self.sysfs = machine / "sys"
        self.load = machine / "load"
        self.load.touch()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_SETTINGS)}
        self.env.update(
            GPUERG_SYSFS_ROOT=str(self.sysfs),
            OCL_ICD_VENDORS=str(machine / "no-opencl"),
            XDG_CACHE_HOME=str(machine / "cache"),
            FAKE_GPU_LOAD=str(self.load),
            TERM="xterm",
        )
        # Fakes without GPUs hide any real driver.
        self.use_fakes("nvml", "cuda", gpus="")

    def use_fakes(self, *drivers, gpus="name=NVIDIA H100 80GB HBM3"):
        """Loads these folders of tests/fakes. See tests/fakes/board/board.h for `gpus`."""
        folders = [str(BUILD / "tests" / "fakes" / driver) for driver in drivers]
        self.env.update(LD_LIBRARY_PATH=os.pathsep.join(folders), FAKE_GPUS=gpus)
        return self

    def use_real_time(self):
        """Leaves the simulated clock, on which work takes no time. Call it before any start()."""
        for name in clock_settings():
            del self.env[name]
        stop_clock()
        return self

    def use_opencl(self):
        """Shows the machine's real OpenCL platforms, or skips the test."""
        if not any(Path("/etc/OpenCL/vendors").glob("pocl*.icd")):
            pytest.skip("PoCL is not installed")
        del self.env["OCL_ICD_VENDORS"]
        self.env.update(POCL_SETTINGS)
        return self.use_real_time()

    def start(self, *arguments, env=None, **options):
        """Starts it in a session of its own, which ends with the test. `options` go to Popen."""
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            "start_new_session": True,
        }
        process = subprocess.Popen(
            [self.path, *(a if isinstance(a, bytes) else str(a) for a in arguments)],
            cwd=self.folder,
            env=self.env | (env or {}),
            **defaults | options,
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, status=0, timeout=TIMEOUT_SECONDS, **options):
        """Runs it to its end, and checks the exit status unless that is None."""
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=timeout)
        assert status in (None, process.returncode), f"exit {process.returncode}: {stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, command, *arguments, **options):
        """The result of a command, which has the keys that every result has."""
        path = self.sysfs.with_name("result.json")
        path.unlink(missing_ok=True)
        self(command, "--json", "-o", path, *arguments, **options)
        result = json.loads(path.read_bytes(), parse_constant=refuse_constant)
        assert result["schema"] == 1
        assert all(warning["code"] and warning["message"] for warning in result["warnings"])
        return result

    def end_all(self):
        for process in self.started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                process.wait()


@pytest.fixture
def gpuerg(clock, tmp_path):
    """The command with no devices, working in tmp_path."""
    command = Command(tmp_path)
    assert command.path.exists(), f"{command.path} is not built; set GPUERG_BUILD_DIR"
    yield command
    command.end_all()


@pytest.fixture
def h100(gpuerg):
    """The command with one fake NVIDIA board that idles at 120 W."""
    return gpuerg.use_fakes("nvml", "cuda")


@pytest.fixture
def wait_until():
    """Waits for a condition."""

    def wait(condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def recording(gpuerg):
    """The first recording format, written without gpuerg: a GPU at 100 W for 36 s."""
    path = gpuerg.folder / "steady.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(Path(__file__).with_name("recording_v1.sql").read_text())
    return path

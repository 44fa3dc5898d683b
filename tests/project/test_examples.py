"""The examples run: on PoCL, where energy is modelled, and on a fake NVIDIA board."""

import re
from pathlib import Path

import pytest
from support.clock import clock_settings
from support.pocl import POCL_SETTINGS

JOULES = r"[\d.]+ [µmk]?J"


@pytest.fixture
def on_pocl(fake_drivers):
    driver = next(Path("/etc/OpenCL/vendors").glob("pocl*.icd"), None)
    if driver is None:
        pytest.skip("PoCL is not installed")
    in_real_time = {k: v for k, v in fake_drivers.items() if k not in clock_settings()}
    # Fakes without GPUs hide any real driver.
    return in_real_time | {"FAKE_GPUS": "", "OCL_ICD_VENDORS": driver, **POCL_SETTINGS}


def test_launch(run, build, on_pocl):
    printed = run(build / "examples" / "launch", env=on_pocl)
    for what in ("one launch", "benchmark"):
        assert re.search(rf"^{what}: {JOULES}.*modelled", printed, re.MULTILINE)
    assert "the kernel computed 2\n" in printed


@pytest.mark.parametrize("machine", ["on_pocl", "fake_drivers"])
def test_regions(run, build, request, machine):
    printed = run(build / "examples" / "regions", env=request.getfixturevalue(machine))
    spans = dict(re.findall(r"^(.+?) +(\d+) x ", printed, re.MULTILINE))
    steps = dict.fromkeys(["wait for data", "gather", "compute"], "16")
    assert spans == {"epoch": "1", **steps, "checkpoint": "2"}
    if machine == "fake_drivers":
        assert len(re.findall(rf" x  {JOULES}", printed)) == len(spans)


@pytest.mark.parametrize("machine", ["on_pocl", "fake_drivers"])
def test_monitor(run, build, request, machine):
    printed = run(build / "examples" / "monitor", env=request.getfixturevalue(machine))
    *_, report = progress = re.split(r"so far: .*\n", printed)
    assert len(progress) == 4
    assert re.search(JOULES if machine == "fake_drivers" else "unknown", report)


def test_cuda_stream(run, build):
    program = build / "examples" / "cuda_stream"
    if not program.exists():
        pytest.skip("nvcc was not found")
    devices = run(build / "bin" / "gpuerg", "devices", "--json")
    if '"cuda"' not in devices:
        pytest.skip("there is no CUDA device")
    assert re.match(rf"wave: {JOULES}", run(program))

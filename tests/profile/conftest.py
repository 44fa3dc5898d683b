"""The command's fixtures, and a program for the fake driver and the fake CUPTI."""

import pytest
from cli.conftest import gpuerg, recording, wait_until

__all__ = ["gpuerg", "recording", "wait_until"]


@pytest.fixture
def cupti(gpuerg):
    """The command with one fake H100, whose kernels can be traced."""
    return gpuerg.use_fakes("nvml", "cuda", "cupti")


@pytest.fixture
def program(gpuerg):
    """The words that run these steps; see tests/trace/traced_program.c."""
    return lambda steps: ["--", gpuerg.build / "tests" / "bin" / "traced_program", *steps.split()]

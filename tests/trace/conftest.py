"""Runs traced_program on the fake driver and the fake CUPTI."""

import os

import pytest
from listener import BUILD, Trace

FAKES = BUILD / "tests" / "fakes"


@pytest.fixture
def trace(clock):
    def run(steps, gpu="name=H100", status=0, fakes=("cuda", "cupti"), **settings):
        foreign = ("GPUERG_", "FAKE_", "CUDA_", "VIRTUAL_ENV", "CONDA_")
        env = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
        env |= {
            "LD_LIBRARY_PATH": os.pathsep.join(str(FAKES / fake) for fake in fakes),
            "FAKE_GPUS": gpu,
            **{key: str(value) for key, value in settings.items()},
        }
        result = Trace([BUILD / "tests" / "bin" / "traced_program", *steps.split()], env)
        assert (result.process.returncode, result.process.stderr) == (status, "")
        return result

    return run

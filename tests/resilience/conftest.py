"""The command's fixtures, and a program that runs until the test ends it."""

import json
import subprocess

import pytest
from cli.conftest import TIMEOUT_SECONDS, gpuerg, h100, recording, wait_until

__all__ = ["gpuerg", "h100", "recording", "wait_until"]


class Wrapped:
    """`run` or `profile` around a shell script, which is running once this is made."""

    def __init__(self, command, *arguments, script="cat"):
        words = [*arguments, "--json", "--", "sh", "-c", f"echo; {script}"]
        self.process = command.start(*words, stdin=subprocess.PIPE)
        assert self.process.stdout.readline() == "\n", self.process.stderr.read()

    def finish(self, status=0):
        """Closes the script's input, and gives the result."""
        self.output, errors = self.process.communicate(timeout=TIMEOUT_SECONDS)
        assert self.process.returncode == status, errors
        return json.loads(errors[errors.index("{\n") :])


@pytest.fixture
def wrap(gpuerg):
    return lambda *arguments, **options: Wrapped(gpuerg, *arguments, **options)


@pytest.fixture
def traced_program(gpuerg):
    """Makes kernels traceable. See tests/trace/traced_program.c for the program's steps."""
    return gpuerg.use_fakes("nvml", "cuda", "cupti").build / "tests" / "bin" / "traced_program"

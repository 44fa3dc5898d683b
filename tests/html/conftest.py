"""The command's fixtures, a browser, and a profile of real H100 readings."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browser import Browser

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "profile")]
from cli.conftest import gpuerg, h100, recording  # noqa: E402
from test_real_mix import mix  # noqa: E402

__all__ = ["gpuerg", "h100", "mix", "recording"]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if not program or subprocess.run([program, "--version"], capture_output=True).returncode:
        pytest.skip("Chromium is not installed")
    started = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def page(gpuerg):
    """Runs a command, and gives the path of its page."""

    def write(command, *arguments, **options):
        gpuerg(command, "-o", "page.html", *arguments, **options)
        return gpuerg.folder / "page.html"

    return write

"""The gpuerg command that the package carries."""

from pathlib import Path

PATH = Path(__file__).with_name("bin") / "gpuerg"
MISSING = "this copy of the package was built without the command"

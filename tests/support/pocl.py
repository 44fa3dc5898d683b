"""The environment in which tests run PoCL."""

from pathlib import Path

POCL_SETTINGS = {
    # One cache for all presets: a process's first compilation takes seconds, and more under ASan.
    "POCL_CACHE_DIR": str(Path(__file__).resolve().parents[2] / "build" / "pocl-cache"),
    # Else a kernel is compiled again within its first launch, which a test may time or limit.
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
}

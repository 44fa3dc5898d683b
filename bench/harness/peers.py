"""Keeps the peers from changing a GPU's settings or opening a connection."""

import inspect
import os
import re
import sys
from typing import Any

_ACTS_ON_HARDWARE = re.compile(r"nvml(Device|System|Unit|Vgpu|GpuInstance|ComputeInstance|Gpm|Set)")
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}


def _is_setter(name: str) -> bool:
    only_reads = "Get" in name and not re.search("Set|Reset|Clear", name.partition("Get")[0])
    return bool(_ACTS_ON_HARDWARE.match(name)) and not only_reads


def _refuse(event: str, arguments: tuple[Any, ...]) -> None:
    # Kernel Tuner falls back on `sudo nvidia-smi` when NVML refuses a setting.
    if event in _STARTS_A_PROGRAM and re.search(r"\b(sudo|nvidia-smi)\b", str(arguments[:2])):
        raise PermissionError(f"a peer may not run {arguments[:2]}")
    if event == "socket.connect":
        raise PermissionError("a peer may not open a connection")


def confine() -> None:
    """Call this before importing a peer. It lasts as long as the process."""
    import pynvml

    for name, _ in inspect.getmembers(pynvml, inspect.isfunction):
        if _is_setter(name):
            setattr(pynvml, name, lambda *_, **__: None)
    for name in [name for name in os.environ if name.startswith("ZEUSD_")]:
        del os.environ[name]  # they would send Zeus to its daemon
    sys.addaudithook(_refuse)

"""Hands the process over to the gpuerg command that the wheel carries."""

import os
import signal
import sys
from pathlib import Path

from . import _command


def _original_environment() -> dict[bytes, bytes]:
    """Python sets LC_CTYPE as it starts in the C locale, which a measured program must not see."""
    environment = dict(os.environb)
    try:
        original = Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        return environment
    environment.pop(b"LC_CTYPE", None)
    for entry in original:
        if entry.startswith(b"LC_CTYPE="):
            environment[b"LC_CTYPE"] = entry.partition(b"=")[2]
    return environment


def main() -> None:
    if not _command.PATH.exists():
        sys.exit(f"gpuerg: {_command.MISSING}")
    # Python ignores these two, and that would outlast the exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(_command.PATH, ["gpuerg", *sys.argv[1:]], _original_environment())


if __name__ == "__main__":
    main()

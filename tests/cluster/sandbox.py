"""A machine for a test alone: its own processes and mounts, and no network but loopback."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

TIMEOUT_SECONDS = 120
NAMESPACES = ("--net", "--uts", "--mount", "--ipc")
PATH = os.pathsep.join((os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"))
# Without a second address, getaddrinfo() takes IPv4 to be off. The shell stays as process 1, which
# takes every other with it when its input ends.
START = """set -e
ip link set lo up; ip address add 127.0.0.2/8 dev lo
mount --bind "$0" /etc/hosts; hostname head
echo ready; cat; true
"""


class Sandbox:
    def __init__(self, keeper):
        self.env = {"PATH": PATH, "HOME": "/nonexistent"}
        spaces = f"/proc/{keeper.pid}/ns"
        self.prefix = ["nsenter", f"--target={keeper.pid}", *NAMESPACES]
        self.prefix.append(f"--pid={spaces}/pid_for_children")
        self.started = []

    def start(self, *words, cwd="/", env=None, **options):
        process = subprocess.Popen(
            [*self.prefix, "env", f"--chdir={cwd}", *map(str, words)],
            env=(env or {}) | self.env,
            stdin=subprocess.DEVNULL,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )
        self.started.append(process)
        return process

    def run(self, *words, check=True, **options):
        process = self.start(*words, **options)
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        assert process.returncode == 0 or not check, stderr
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


@contextlib.contextmanager
def sandbox(folder: Path, *tools):
    """Skips the test if a tool or a privilege is missing."""
    for tool in ("unshare", "nsenter", "ip", "mount", "hostname", *tools):
        if not shutil.which(tool, path=PATH):
            pytest.skip(f"{tool} is not installed")
    hosts = folder / "hosts"
    hosts.write_text("127.0.0.1 localhost head n1 n2\n")
    unshare = ["unshare", *NAMESPACES, "--pid", "--fork", "--kill-child", "--mount-proc"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*unshare, "sh", "-c", START, hosts], env={"PATH": PATH}, **pipes
    ) as keeper:
        if keeper.stdout.readline() != b"ready\n":
            pytest.skip(f"making namespaces takes root: {keeper.stderr.read().decode().strip()}")
        box = Sandbox(keeper)
        try:
            yield box
        finally:
            keeper.stdin.close()
            for process in box.started:
                process.wait(timeout=TIMEOUT_SECONDS)

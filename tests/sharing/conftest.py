"""A fake H100 on which processes take turns."""

import itertools
import random
import shutil
import subprocess
import time

import pytest
from cli.conftest import gpuerg, wait_until

__all__ = ["gpuerg", "wait_until"]


class Board:
    IDLE_WATTS = 120

    def __init__(self, gpuerg):
        self.gpuerg = gpuerg
        self.pids, self.holders = gpuerg.folder / "pids", gpuerg.folder / "holders"
        self.gpus = f"pids=@{self.pids},holders={self.holders}"
        self.processes = []
        gpuerg.use_fakes("nvml", "cuda", "cupti", gpus=self.gpus)

    def program(self, name, then=""):
        """A shell that passes for a user of CUDA, says its id, and goes on after a line."""
        path = self.gpuerg.folder / "libcuda.so.d" / name
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            shutil.copy("/bin/sh", path)
        return [path, "-c", f"echo $$; read -r _; {then}\ntrue"]

    def neighbour(self, name="neighbour"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.processes.append(subprocess.Popen(self.program(name), **pipes))
        return int(self.processes[-1].stdout.readline())

    def measure(self, *arguments, name="own", then=""):
        """The command, with the id of its program as `program`."""
        words = [*arguments, "-o", f"{name}.json", "--", *self.program(name, then)]
        process = self.gpuerg.start(*words, stdin=subprocess.PIPE)
        process.program = int(process.stdout.readline())
        return process

    def contain(self):
        """From now on, commands take themselves to be in a container."""
        link = self.gpuerg.sysfs.with_name("proc") / "self/ns/pid"
        self.gpuerg.sysfs.mkdir(exist_ok=True)
        link.parent.mkdir(parents=True)
        link.symlink_to("pid:[4026532448]")

    def list(self, *pids):
        self.pids.with_suffix(".new").write_text("+".join(map(str, pids)))
        self.pids.with_suffix(".new").replace(self.pids)

    def plan(self, spells):
        """Takes (pid, watts, start, end), from now. Returns each one's joules above idle."""
        now, joules = time.monotonic(), dict.fromkeys((spell[0] for spell in spells), 0)
        with self.gpuerg.load.open("a") as load, self.holders.open("a") as holders:
            for pid, _, start, end in spells:
                print(now + start, now + end, pid, file=holders)
            for start, end in itertools.pairwise(sorted({t for s in spells for t in s[2:]})):
                busy = [spell for spell in spells if spell[2] <= start < spell[3]]
                for pid, watts, *_ in busy:
                    joules[pid] += watts / len(busy) * (end - start)
                if busy:
                    print(0, now + start, now + end, sum(s[1] for s in busy) / len(busy), file=load)
        return joules

    def plan_spells(self, watts_by_pid, seconds):
        """After a rest, each works and rests at random."""
        chance, spells = random.Random(1), []
        for pid, watts in watts_by_pid.items():
            start = 2 + chance.random()
            while (end := start + chance.uniform(0.1, 1.5)) < seconds:
                spells.append((pid, watts, start, end))
                start = end + chance.uniform(0.1, 1.5)
        return self.plan(spells)


@pytest.fixture
def board(gpuerg):
    made = Board(gpuerg)
    yield made
    for process in made.processes:
        process.communicate()

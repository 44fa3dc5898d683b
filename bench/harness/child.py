"""A child process that prints a line once it is ready, and ends with its standard input."""

import select
import subprocess
from collections.abc import Sequence


class Child:
    def __init__(self, command: Sequence[str], quiet: bool = False) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if quiet else None,
            text=True,
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout

    def has_spoken(self) -> bool:
        return bool(select.select([self._output], [], [], 0)[0])

    def read(self) -> list[str]:
        line = self._output.readline()
        if not line:
            self.finish()
            raise RuntimeError(f"{self.process.args!r} ended without an answer")
        return line.split()

    def ask(self, request: str) -> list[str]:
        print(request, file=self._input, flush=True)
        return self.read()

    def hang_up(self) -> None:
        self._input.close()

    def finish(self) -> None:
        self.hang_up()
        status = self.process.wait()
        if status:
            messages = self.process.stderr.read() if self.process.stderr else ""
            raise RuntimeError(f"{self.process.args!r} ended with status {status}\n{messages}")


# Sleeps as `sleep` does, but says when it has started, and can be ended without a signal.
SLEEPER = ("sh", "-c", "echo running; exec cat")


def sleeper_under(gpuerg: str) -> Child:
    return Child([gpuerg, "run", "--", *SLEEPER], quiet=True)

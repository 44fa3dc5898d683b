"""The commands and their options, from the tables that cli/core/help.h describes."""

from __future__ import annotations

import json
from collections.abc import Callable


class Option:
    def __init__(self, name: str, letter: str, value: str | None, help: str) -> None:
        self.name, self.letter, self.help = name, letter, help
        self.spellings = [f"-{letter}", f"--{name}"] if letter else [f"--{name}"]
        self.value_name, *self.choices = (value or "").split(" ")


class Command:
    def __init__(self, description: str) -> None:
        given = json.loads(description)
        self.name: str = given["name"]
        self.summary: str = given["summary"]
        self.usage: str = given["usage"]
        self.details: str = given["details"].strip("\n")
        self.options = [Option(**option) for option in given["options"]]


def read(run: Callable[..., str]) -> tuple[list[Option], list[Command]]:
    """The options that need no command, and the commands. `run` gives what gpuerg prints."""
    top = Command(run("--describe"))
    return top.options, [Command(run(name, "--describe")) for name in top.usage.split()[1:]]

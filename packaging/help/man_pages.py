"""Writes the man pages, through scdoc's markup."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import textwrap
from pathlib import Path

from command_help import Command, Option, read


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _escaped(text: str) -> str:
    """Plain text, in which `this` becomes bold."""
    text = re.sub(r"`(.*?)`", r"*\1*", re.sub(r"([\\*_+])", r"\\\1", text))
    # These would start a list, a table, a heading or a comment.
    return re.sub(r"^([-.#[|\];:])", r"\\\1", text, flags=re.MULTILINE)


def _literal(text: str) -> str:
    return "```\n" + textwrap.dedent(text).replace("\\", "\\\\") + "\n```"


def _description(command: Command) -> str:
    paragraphs = command.details.split("\n\n")
    return "\n\n".join(_literal(p) if p.startswith(" ") else _escaped(p) for p in paragraphs)


def _options(options: list[Option]) -> str:
    entries = []
    for option in options:
        names = ", ".join(f"*{spelling}*" for spelling in option.spellings)
        value = f" _{_escaped(option.value_name)}_" if option.value_name else ""
        entries.append(f"{names}{value}\n\t{_escaped(option.help)}")
    return "\n\n".join(entries)


def _command_page(command: Command, notes: str) -> str:
    sections = {
        "NAME": f"gpuerg-{command.name} - {_escaped(command.summary)}",
        "SYNOPSIS": f"*gpuerg {command.name}* {_escaped(command.usage)}",
        "DESCRIPTION": _description(command),
        "OPTIONS": _options(command.options),
    }
    body = "".join(f"# {title}\n\n{text}\n\n" for title, text in sections.items())
    return f'gpuerg-{command.name}(1) "@VERSION@"\n\n{body}{notes}'


def _functions(headers: Path) -> str:
    entries = []
    for header in sorted(headers.glob("*.h")):
        text = header.read_text(encoding="utf-8")
        names = re.findall(r"^ERG_API[^;(]*?(\w+)\(", text, re.MULTILINE)
        if names:
            entries.append(f"*<gpuerg/{_escaped(header.name)}>*\n\t{_escaped(', '.join(names))}")
    return "\n\n".join(entries)


def pages(
    options: list[Option], commands: list[Command], headers: Path, version: str
) -> dict[str, str]:
    """By file name, such as gpuerg.1."""
    notes = dict(part.split("\n", 1) for part in _read("commands.scd").split("\n; gpuerg ")[1:])
    listing = "\n\n".join(f"*gpuerg-{c.name}*(1)\n\t{_escaped(c.summary)}" for c in commands)
    overview = _read("gpuerg.1.scd").replace("@COMMANDS@", listing)
    made = {
        "gpuerg.1": overview.replace("@OPTIONS@", _options(options)),
        "libgpuerg.3": _read("libgpuerg.3.scd").replace("@FUNCTIONS@", _functions(headers)),
    }
    for command in commands:
        made[f"gpuerg-{command.name}.1"] = _command_page(command, notes.get(command.name, ""))
    return {name: text.replace("@VERSION@", version) for name, text in made.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--libraries", required=True, help="the folder of libgpuerg")
    parser.add_argument("--scdoc", required=True)
    parser.add_argument("--headers", type=Path, required=True, help="the public ones")
    parser.add_argument("command", nargs="+", help="the words that run gpuerg")
    arguments = parser.parse_args()

    # Distributions build without a run path.
    folders = filter(None, [arguments.libraries, os.environ.get("LD_LIBRARY_PATH")])
    environment = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(folders)}

    def run(*words: str) -> str:
        command = [*arguments.command, *words]
        return subprocess.check_output(command, encoding="utf-8", env=environment)

    for name, page in pages(*read(run), arguments.headers, run("--version").strip()).items():
        path = arguments.output / f"man{name[-1]}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(subprocess.check_output([arguments.scdoc], input=page.encode()))


if __name__ == "__main__":
    main()

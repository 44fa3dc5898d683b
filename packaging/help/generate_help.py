"""Writes the completions and man pages from the command's tables of options."""

import argparse
import os
import subprocess
from pathlib import Path

import command_help
import completions
import man_pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--libraries", required=True, help="the folder of libgpuerg")
    parser.add_argument("--scdoc", help="without it, there are no man pages")
    parser.add_argument("--headers", type=Path, help="the public headers, for the library's page")
    parser.add_argument("command", nargs="+", help="the words that run gpuerg")
    arguments = parser.parse_args()

    # Distributions build without a run path.
    folders = filter(None, [arguments.libraries, os.environ.get("LD_LIBRARY_PATH")])
    environment = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(folders)}

    def run(*words: str) -> str:
        command = [*arguments.command, *words]
        return subprocess.check_output(command, encoding="utf-8", env=environment)

    def write(name: str, text: str) -> None:
        path = arguments.output / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    options, commands = command_help.read(run)
    if arguments.scdoc:
        version = run("--version").strip()
        for name, page in man_pages.pages(options, commands, arguments.headers, version).items():
            roff = subprocess.check_output([arguments.scdoc], input=page, encoding="utf-8")
            write(f"man/man{name[-1]}/{name}", roff)
    for shell in (completions.bash, completions.zsh, completions.fish):
        write(f"gpuerg.{shell.__name__}", shell(options, commands))


if __name__ == "__main__":
    main()

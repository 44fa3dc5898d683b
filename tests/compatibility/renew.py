"""Adds what the manual newly shows to the stored ABI, lists and samples."""

import argparse
import contextlib
import json
import shutil
import socket
import sqlite3
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import abi
import scenarios
import surface
from cli.conftest import BUILD, ROOT, Command


def new_command(scratch, name):
    (scratch / name).mkdir()
    return Command(scratch / name)


def anonymous(result, scratch):
    """Its text, with nothing of this machine."""
    text = json.dumps(result, indent=1, ensure_ascii=False) + "\n"
    text = text.replace(f'"{socket.gethostname()}"', '"node1"')
    return text.replace(f"{scratch}/", "").replace(f"{BUILD}/", "")


def make_samples(scratch):
    """Gives their folder. The search needs NVRTC."""
    gpuerg = scenarios.prepare(new_command(scratch, "samples"))
    results = scenarios.measured_results(gpuerg) | scenarios.exact_results(gpuerg)
    results |= scenarios.search_results(gpuerg, scenarios.CUDA_SEARCH)
    for name, result in results.items():
        (gpuerg.folder / f"{name}.json").write_text(anonymous(result, scratch))
    for path in gpuerg.folder.glob("*.db"):
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(
                "UPDATE metadata SET value = 'node1' WHERE key IN ('host', 'boot_id'); VACUUM"
            )
    return gpuerg.folder


def renew(scratch, arguments):
    description = abi.describe(BUILD / "lib" / "libgpuerg.so", ROOT / "include" / "gpuerg")
    lists = {name: set(make(new_command(scratch, name))) for name, make in surface.LISTS.items()}
    if not arguments.allow_breaks:
        losses = [
            f"{name} lost: {line}" for name in lists for line in surface.lost(name, lists[name])
        ]
        report = "\n".join([abi.breaks(description, scratch), *losses]).strip()
        if report:
            sys.exit(f"{report}\n\nThat would break users, so nothing was stored.")
    abi.BASELINE.write_text(description)
    for name, lines in lists.items():
        kept = surface.promised(name, lines) | (lines & surface.stored(name))
        surface.path_of(name).write_text("".join(f"{line}\n" for line in sorted(kept)))
    if arguments.samples:
        for path in make_samples(scratch).iterdir():
            if path.stem != "work" and not (scenarios.SAMPLES / path.name).exists():
                shutil.copy(path, scenarios.SAMPLES)


def main():
    parser = argparse.ArgumentParser(prog="scripts/renew-baselines", description=__doc__)
    parser.add_argument("--samples", action="store_true", help="write samples too; needs NVRTC")
    parser.add_argument("--allow-breaks", action="store_true", help="store losses too")
    with tempfile.TemporaryDirectory() as scratch:
        renew(Path(scratch), parser.parse_args())


if __name__ == "__main__":
    main()

"""The names that a program which follows the manual relies on, as lists of lines."""

import contextlib
import re
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import c_names
import scenarios
from cli.conftest import ROOT
from serve.conftest import Exporter

sys.path.append(str(ROOT / "packaging" / "help"))
import command_help

BASELINE = Path(__file__).with_name("baseline")
MANUAL = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def c(gpuerg):
    return c_names.listing(ROOT / "include", gpuerg.folder)


def python(gpuerg):
    command = [sys.executable, "-B", Path(__file__).with_name("python_names.py")]
    environment = {"PYTHONPATH": gpuerg.build / "python"}
    return subprocess.check_output(command, env=environment, text=True, timeout=120).splitlines()


def flags(gpuerg):
    options, commands = command_help.read(lambda *words: gpuerg(*words).stdout)
    for name, table in [("gpuerg", options), *((c.name, c.options) for c in commands)]:
        for option in table:
            yield f"{name} --{option.name}" + (" VALUE" if option.value_name else "")
            yield from (f"{name} --{option.name}={choice}" for choice in option.choices)
            if option.letter:
                yield f"{name} -{option.letter} is --{option.name}"


def key_paths(value, path):
    yield path
    # Warnings and a search's stages vary from run to run. The command's fixture checks the former.
    if isinstance(value, list) and not path.endswith("warnings"):
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from key_paths(item, f"{path}.{'*' if path.endswith('.stages') else key}")


def columns(path):
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    with contextlib.closing(sqlite3.connect(path)) as database:
        yield from (f"recording {table}.{column}" for table, column in database.execute(query))
        yield from (
            f"recording key {key}" for (key,) in database.execute("SELECT key FROM metadata")
        )


def keys(gpuerg):
    """Of the JSON results, and the columns of recordings."""
    scenarios.prepare(gpuerg)
    results = scenarios.measured_results(gpuerg) | scenarios.exact_results(gpuerg)
    # NVRTC is seldom there, and PoCL always is.
    gpuerg.use_fakes("nvml", "cuda", gpus="").use_opencl()
    searches = scenarios.search_results(gpuerg, scenarios.OPENCL_SEARCH)
    results |= {name: searches[name] for name in ("tune", "shards")}
    for name, result in results.items():
        yield from (path for path in key_paths(result, name) if not path.endswith("[]"))
    for name in ("run.db", "replay.db"):
        yield from columns(gpuerg.folder / name)


def metrics(gpuerg):
    gpuerg.use_fakes("nvml", "cuda")
    exporter = Exporter(gpuerg.start("serve", "--listen", 0, "--interval", "200ms", "--dcgm"))
    time.sleep(2)  # some series need several readings
    text = exporter.request("/metrics")[1]
    yield from re.findall(r"^# TYPE (.*)", text, re.MULTILINE)
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        yield from (f"{name} has {label}" for label in re.findall(r'(\w+)=".*?"', labels))
    exporter.stop()


LISTS = {lister.__name__: lister for lister in (c, python, flags, keys, metrics)}


def path_of(name):
    return BASELINE / f"{name}.txt"


def stored(name):
    return set(path_of(name).read_text().splitlines())


def promised(name, lines):
    """Those whose last word the manual shows. The installed headers and --help are part of it."""
    if name in ("c", "flags", "metrics"):
        return set(lines)
    words = {word for page in MANUAL for word in re.findall(r"\w+", page.read_text())}
    return {
        line
        for line in lines
        if re.findall(r"[a-zA-Z_]\w*", re.sub(r" at \d+$|=.*", "", line))[-1] in words
    }


def lost(name, lines):
    return sorted(stored(name) - set(lines))

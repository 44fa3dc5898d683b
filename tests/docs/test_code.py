"""Every example in the manual runs, in a folder of its own, on a fake H100."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli.conftest import ROOT
from manual import PAGES
from support.pocl import POCL_SETTINGS

HERE = Path(__file__).resolve().parent
SKIPPED = 77
EXAMPLES = [example for page in PAGES for example in page.examples()]


def those(condition):
    chosen = [example for example in EXAMPLES if condition(example)]
    assert chosen
    return pytest.mark.parametrize("example", chosen, ids=lambda example: example.place)


def is_run_here(example):
    if example.language == "text":
        return "output of" in example.marks
    return not {"run by", "benchmark"} & set(example.marks)


@pytest.fixture
def shell(gpuerg):
    """Runs a script where a user would, and returns all that it prints."""
    folder, build = gpuerg.folder, gpuerg.build
    shutil.copytree(HERE / "files", folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").mkdir()
    (folder / "build" / "dev").symlink_to(build)
    gpuerg.use_fakes("nvml", "cuda", "cupti")
    programs = [build / "bin", build / "tests/bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = gpuerg.env | {
        "ROOT": str(ROOT),
        "BUILD": str(build),
        "PATH": os.pathsep.join(map(str, [*programs, ROOT / "build/prometheus/usr/bin"])),
        "PYTHONPATH": f"{build / 'python'}{os.pathsep}{ROOT / 'tests/python/stand_ins'}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "TMPDIR": str(gpuerg.sysfs.parent),
        **POCL_SETTINGS,
    }

    def run(script):
        log = gpuerg.sysfs.with_name("printed")
        command = ["bash", "-c", f"source {shlex.quote(str(HERE / 'runners.sh'))}\n{script}"]
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            process = subprocess.Popen(
                command, cwd=folder, env=environment, start_new_session=True, **streams
            )
        try:
            status = process.wait(300)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        printed = log.read_text()
        if status == SKIPPED:
            pytest.skip(printed.splitlines()[-1])
        assert status == 0, f"{script}\nexit {status}:\n{printed}"
        return printed

    return run


def whole_program(example, code):
    name = example.marks.get("within", "main" if example.language == "c" else None)
    if name is None:
        return code
    template = (HERE / "within" / f"{name}.{example.language}.in").read_text()
    assert "@EXAMPLE@" in template
    return template.replace("@EXAMPLE@", code)


def assert_shows(shown, printed):
    """A line of dots stands for any lines."""
    lines = shown.splitlines()
    parts = (r"(?:.*\n)*" if line.strip() == "..." else re.escape(f"{line}\n") for line in lines)
    assert re.fullmatch("".join(parts), printed), f"the page shows\n{shown}\nbut it is\n{printed}"


@those(is_run_here)
def test_it_runs(shell, tmp_path, example):
    code, shown, language = example.text, None, example.language
    if language == "console":
        command, shown = code.split("\n", 1)
        assert command.startswith("$ ")
        code, language = command[2:], "sh"
    elif language == "text":
        code, shown, language = example.marks["output of"], code, "sh"
    (tmp_path / "example").write_text(whole_program(example, code))

    set_ups = [f"set_up_{name}" for name in example.marks.get("set-up", "").split()]
    printed = shell("\n".join([*set_ups, f"run_{language} example"]))
    assert re.search(example.marks.get("prints", ""), printed, re.DOTALL), printed
    if example.language == "console" and "output of" in example.marks:
        printed = shell(example.marks["output of"])
    if shown is not None:
        assert_shows(shown, printed)


@those(lambda example: "run by" in example.marks)
def test_what_runs_it_exists(example):
    for runner in example.marks["run by"].split():
        name, _, function = runner.partition("::")
        assert name.startswith(("tests/", "bench/"))
        assert not function or f"def {function}(" in (ROOT / name).read_text()
        assert (ROOT / name).is_file()


@those(lambda example: "benchmark" in example.marks)
def test_a_benchmark_takes_those_arguments(example):
    for line in example.text.splitlines():
        found = re.search(r"python3? (bench/\S+\.py)(.*)", line.partition("#")[0])
        assert found, line
        source = (ROOT / found[1]).read_text() + (ROOT / "bench/harness/runner.py").read_text()
        for word in found[2].split():
            is_path = word in ("build/dev", "TRACE") or word.endswith(".json")
            assert is_path or f'"{word}"' in source, word

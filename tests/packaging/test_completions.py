"""The installed completions, in the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from packaged import need, options_by_command

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# What is typed before the tab key, and the last word after it.
CASES = {
    "occ": "occupancy",
    "--vers": "--version",
    "help calib": "calibrate",
    "run --bud": "--budget",
    "run --json --format ht": "html",
    "run --format=ht": "--format=html",
    "bench --format ht": "ht",
    "compare --format mark": "markdown",
    "profile --by ra": "range",
    "bench --builtin f": "fma",
    "bench --framework le": "level-zero",
    "tune --objective ed": "edp",
    "report --carbon-dates d": "dmy",
    "serve --dcgm-host-label Ho": "Hostname",
    "watch --device nv": "nvidia",
    "tune -p A=1:4 -a i32=1 -a i32=2 --resu": "--resume",
    "report tra": "train.db",
    "report train.db --mix": "--mix-jobs",
    "compare train.db wi": "with space.json",
    "run -o wi": "with space.json",
    "run --record=tra": "--record=train.db",
    "run --budget tra": "tra",
    "watch tra": "tra",
    "run trainer_of_m": "trainer_of_models",
    "run --budget 5J -- trainer_of_m": "trainer_of_models",
    "run --device 0000:09:00.0 --bud": "--budget",
    "run --budget=5J trainer_of_m": "trainer_of_models",
    "profile -- trainer_of_models wi": "with space.json",
    "run trainer_of_models --format ht": "ht",
    "run trainer_of_models --bud": "--bud",
    "run -- trainer_of_models --bud": "--bud",
}


def type_into(command, keys, folder, environment):
    """Runs an interactive shell on a terminal, until the keys make it exit."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shell = subprocess.Popen(
        command, cwd=folder, env=environment, start_new_session=True, **streams
    )
    try:
        for line in keys:
            shown = b""
            while b"ready>" not in shown:
                assert select.select([ours], [], [], 120)[0], shown
                shown += os.read(ours, 1 << 16)
            os.write(ours, line.encode() + b"\n")
        shell.wait(120)
    finally:
        shell.kill()
        os.close(ours)
        os.close(theirs)


def with_tab_key(command, setup):
    def complete(lines, folder, environment):
        log = folder.with_name("words")
        # It prompts once for each line that has run, and not when a line is redrawn.
        start = f"PS1=; gpuerg() {{ echo \"${{@: -1}}\" >>'{log}'; }}; {setup}"
        keys = [start, *(f"gpuerg {line}\t" for line in lines)]
        keys = [f"{line}\necho read''y\\>" for line in keys]
        type_into(command, [*keys, "exit"], folder, environment | {"PS1": "ready>"})
        return log.read_text().splitlines()

    return complete


def with_fish(lines, folder, environment):
    script = 'for line in $argv; echo (complete --do-complete="gpuerg $line")[1]; end'
    command = ["fish", "--command", script, "--", *lines]
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=120)
    best = [row.split("\t")[0] for row in printed.splitlines()]
    return [word or line.split()[-1] for word, line in zip(best, lines, strict=True)]


@pytest.fixture(params=["bash", "bash-completion", "zsh", "fish"])
def complete(request, prefix, tmp_path):
    """Gives the last word of each line after completion. Shells find the file by themselves."""
    need(request.param.split("-")[0])
    if request.param == "bash-completion" and not BASH_COMPLETION.exists():
        pytest.skip("there is no bash-completion")
    folder, programs, share = tmp_path / "work", tmp_path / "bin", prefix / "share"
    for file in (folder / "train.db", folder / "with space.json", programs / "trainer_of_models"):
        file.parent.mkdir(exist_ok=True)
        file.touch(0o755 if file.parent == programs else 0o644)
    environment = {
        "PATH": f"{programs}:{prefix / 'bin'}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "TERM": "dumb",
        "XDG_DATA_DIRS": str(share),
    }
    bash, data = ["bash", "--norc", "--noprofile", "-i"], shlex.quote(str(share))
    zsh_setup = f"fpath+=({data}/zsh/site-functions); autoload compinit; compinit -uD"
    shell = {
        "bash": with_tab_key(bash, f". {data}/bash-completion/completions/gpuerg"),
        "bash-completion": with_tab_key(bash, f". {BASH_COMPLETION}"),
        "zsh": with_tab_key(["zsh", "--no-rcs", "-i"], zsh_setup),
        "fish": with_fish,
    }[request.param]
    return lambda lines: dict(zip(lines, shell(lines, folder, environment), strict=True))


def test_commands_values_files_and_programs(complete):
    # zsh leaves the cursor after an equals sign, for the value.
    assert {line: word.rstrip("=") for line, word in complete(list(CASES)).items()} == CASES


def test_every_option_of_every_command(run, prefix, complete):
    expected = {}
    for name, options in options_by_command(run, prefix / "bin" / "gpuerg").items():
        for option in options:
            if sum(other.startswith(option[:-1]) for other in options) == 1:
                expected[f"{name} {option[:-1]}"] = option
    assert len(expected) > 100
    assert {line: word.rstrip("=") for line, word in complete(list(expected)).items()} == expected


def test_every_value_on_offer_is_accepted(run, prefix):
    gpuerg = prefix / "bin" / "gpuerg"
    offers = [
        (name, option, value)
        for name, options in options_by_command(run, gpuerg).items()
        for option in options
        for value in re.findall(r"^(\w\S*)\t$", run(gpuerg, "--complete", name, option, ""), re.M)
    ]
    assert len(offers) > 30
    for words in offers:
        assert run(gpuerg, *words, "--help")

"""gpuerg watch on the fake NVML: as lines, and in a terminal of tmux."""

import csv
import io
import json
import shlex
import shutil
import signal
import subprocess
import time

import pytest

FAST = ("--interval", "100ms")


def frames_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_lines_end_with_the_totals(gpuerg):
    gpuerg.use_fakes("nvml", gpus="idle=120;idle=60")
    frames = frames_of(gpuerg("watch", "--json", "-n", 5, *FAST).stdout)
    assert [frame["final"] for frame in frames] == [False] * 5 + [True]
    assert [device["watts"] for device in frames[-2]["devices"]] == pytest.approx([120, 60])
    for device, watts in zip(frames[-1]["devices"], (120, 60), strict=True):
        assert device["seconds"] >= 0.5
        assert device["joules"] == pytest.approx(watts * device["seconds"], rel=0.02)


def test_a_pipe_gets_plain_lines_as_they_come(gpuerg):
    process = gpuerg.use_fakes("nvml", gpus="name=Evil\x1b[2J").start("watch", *FAST)
    assert "120.0 W" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    rest = process.stdout.read()
    assert process.wait() == 0
    assert "total" in rest.splitlines()[-1] and "\x1b" not in rest


def test_csv_has_no_formulas(gpuerg):
    gpuerg.use_fakes("nvml", gpus="name=+cmd")("watch", "-n", 2, *FAST, "-o", "power.csv")
    rows = list(csv.DictReader(io.StringIO((gpuerg.folder / "power.csv").read_text())))
    assert [(row["name"], row["final"]) for row in rows] == [("'+cmd", "false")] * 2 + [
        ("'+cmd", "true")
    ]
    assert float(rows[1]["watts"]) == pytest.approx(120) and rows[2]["watts"] == ""


@pytest.mark.parametrize("fault", ["fail_from=1,fail_code=15", "block_from=1"])
def test_a_sensor_that_vanishes_is_unknown_and_the_rest_go_on(gpuerg, fault):
    process = gpuerg.use_fakes("nvml", gpus=f"{fault};idle=60").start("watch", "--json", *FAST)
    for line in process.stdout:
        lost, other = json.loads(line)["devices"]
        if lost["watts"] is None:
            break
    assert "no_reading" in [warning["code"] for warning in lost["warnings"]]
    assert other["watts"] == pytest.approx(60)


def test_a_closed_pipe_ends_it(h100):
    process = h100.start("watch", *FAST)
    process.stdout.close()
    assert process.wait(timeout=60) == -signal.SIGPIPE


def test_what_cannot_work_is_refused(gpuerg, recording):
    assert "no GPU with a readable sensor" in gpuerg("watch", status=1).stderr
    gpuerg.use_fakes("nvml")
    assert "at least 100ms" in gpuerg("watch", "-i", "1ms", status=2).stderr
    assert "gpuerg run" in gpuerg("watch", "python", status=2).stderr
    assert "recording" in gpuerg("watch", "-o", recording, status=1).stderr
    assert "No space" in gpuerg("watch", *FAST, "-o", "/dev/full", status=1).stderr


class Terminal:
    """A shell in a tmux server of the test's own."""

    def __init__(self, gpuerg):
        self.gpuerg = gpuerg
        self("new-session", "-d", "-x", 80, "-y", 24, "bash --norc --noprofile --noediting")

    def __call__(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "./tmux", *map(str, words)]
        options = {"cwd": self.gpuerg.folder, "env": self.gpuerg.env, "encoding": "utf-8"}
        return subprocess.check_output(command, timeout=60, **options)

    def type(self, line):
        self("send-keys", line, "Enter")

    def text(self):
        return self("capture-pane", "-p")

    def is_taken(self):
        state = self("display-message", "-p", "#{alternate_on}#{cursor_flag}").strip()
        return {"10": True, "01": False}.get(state)


@pytest.fixture
def terminal(h100, wait_until):
    """With `gpuerg watch` running in it."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    h100.use_real_time()  # the clock does not follow a daemon
    h100.env["HISTFILE"] = "/dev/null"
    started = Terminal(h100)
    try:
        started.type(f"ulimit -c 0; {shlex.quote(str(h100.path))} watch -i 100ms")
        wait_until(lambda: "▂▂" in started.text())
        yield started
    finally:
        started("kill-server")


def test_the_view_follows_the_load_and_the_window(h100, terminal, wait_until):
    def edge():
        return [len(line) for line in terminal.text().splitlines() if line.endswith("█ 700.0 W")]

    h100.load.write_text(f"0 {time.monotonic()} {time.monotonic() + 1000} 450\n")
    wait_until(lambda: "570.0 W" in terminal.text() and "▇" in terminal.text())
    wait_until(lambda: edge() == [78])
    terminal("resize-window", "-x", 40, "-y", 10)
    wait_until(lambda: edge() == [38])
    terminal("resize-window", "-x", 30, "-y", 10)
    wait_until(lambda: "HBM3  0000:1…\n" in terminal.text())
    terminal("resize-window", "-x", 40, "-y", 3)
    wait_until(lambda: "taller window" in terminal.text())


@pytest.mark.parametrize("key", ["C-c", "q", "C-\\", "C-z"])
def test_the_terminal_is_given_back(terminal, wait_until, key):
    assert terminal.is_taken()
    terminal("send-keys", key)
    wait_until(lambda: terminal.is_taken() is False)
    if key in ("C-c", "q"):
        wait_until(lambda: "total" in terminal.text())
    terminal.type("stty -a | grep -oE -- '-?(icanon|echo) ' | xargs echo modes:")
    wait_until(lambda: "modes: icanon echo" in terminal.text())
    if key == "C-z":
        terminal.type("fg")
        wait_until(lambda: terminal.is_taken() and "▂▂" in terminal.text())

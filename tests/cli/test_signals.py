"""`run` between a program and whoever signals it."""

import fcntl
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

# Real handlers count every delivery: the wake-up descriptor gets a byte for each.
COUNTER = """
import os, signal, sys
if sys.argv[1:]:
    os.setsid()
received, wakeup = os.pipe()
os.set_blocking(wakeup, False)
signal.set_wakeup_fd(wakeup)
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1,
               signal.SIGUSR2):
    signal.signal(number, lambda *_: None)
print(os.getpid(), flush=True)
while (number := os.read(received, 1)[0]) != signal.SIGUSR2:
    print(number, flush=True)
"""


def start_counter(gpuerg, *arguments, **options):
    process = gpuerg.start("run", "--json", sys.executable, "-c", COUNTER, *arguments, **options)
    return process, int(process.stdout.readline())


def assert_arrives_once(process, number):
    assert int(process.stdout.readline()) == number
    time.sleep(0.3)
    process.send_signal(signal.SIGUSR2)
    assert process.stdout.read() == ""
    assert process.wait() == 0


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield ours, {"stdin": theirs, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_arrives_once(h100, send, number):
    process, _ = start_counter(h100)
    send(process.pid, number)
    assert_arrives_once(process, number)


def test_a_program_that_left_the_group_still_gets_its_signals(h100):
    process, _ = start_counter(h100, "leave")
    os.killpg(process.pid, signal.SIGTERM)
    assert_arrives_once(process, signal.SIGTERM)


@pytest.mark.parametrize(("key", "number"), [(b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT)])
def test_a_key_arrives_once(h100, terminal, key, number):
    keyboard, options = terminal
    process, _ = start_counter(h100, **options)
    os.write(keyboard, key)
    assert_arrives_once(process, number)


def test_an_interactive_program_is_reported_after_ctrl_c(h100, terminal):
    keyboard, options = terminal
    process = h100.start("run", "--json", "cat", **options)
    os.write(keyboard, b"typed\n")
    assert process.stdout.readline() == "typed\n"
    os.write(keyboard, b"\x03")
    result = json.loads(process.stderr.read())
    assert process.wait() == result["exit_code"] == 130
    assert result["joules"] > 0


def test_both_stop_and_continue(h100, wait_until):
    # A group is only stopped by SIGTSTP while its parent is in the same session.
    process, child = start_counter(h100, start_new_session=False, preexec_fn=os.setpgrp)
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: state_of(process.pid) == state_of(child) == "T")
    process.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGUSR1)
    assert_arrives_once(process, signal.SIGUSR1)


def test_a_stop_while_the_driver_starts(h100, wait_until):
    h100.use_fakes("nvml", gpus="cost=0.2")
    process = h100.start("run", "sleep", 1, start_new_session=False, preexec_fn=os.setpgrp)
    wait_until(lambda: "libnvidia-ml" in Path(f"/proc/{process.pid}/maps").read_text())
    os.killpg(process.pid, signal.SIGTSTP)
    wait_until(lambda: state_of(process.pid) == "T")
    os.killpg(process.pid, signal.SIGCONT)
    assert process.wait() == 0


def test_a_program_that_is_stopped_alone_is_still_followed(h100, wait_until):
    process, child = start_counter(h100)
    os.kill(child, signal.SIGSTOP)
    wait_until(lambda: state_of(child) == "T")
    os.kill(child, signal.SIGCONT)
    process.send_signal(signal.SIGUSR1)
    assert_arrives_once(process, signal.SIGUSR1)


def test_a_closed_pipe_is_its_own_failure(h100):
    process = h100.start("run", "cat", stdin=subprocess.PIPE)
    process.stderr.close()
    process.stdin.close()
    assert process.wait() == 125

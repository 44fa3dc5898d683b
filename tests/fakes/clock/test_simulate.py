"""The simulated clock itself."""

import subprocess
import sys
import time

import pytest
from support.clock import SIMULATE

WAITS = {
    "sleep": "time.sleep(3)",
    "a lock": "threading.Event().wait(3)",
    "select": "assert select.select([os.pipe()[0]], [], [], 3) == ([], [], [])",
    "poll": "select.poll().poll(3000)",
    "epoll": "select.epoll().poll(3)",
    "a signal": "assert signal.sigtimedwait([signal.SIGUSR1], 3) is None",
    "a child": "os.system('sleep 1; sleep 2')",
    "an orphan": "os.popen('(sleep 3 &)').read()",
    "a thread": "t = threading.Thread(target=time.sleep, args=[3]); t.start(); t.join(60)",
    "a loop on the clock": "time.sleep(2.9)\nwhile time.monotonic() < start + 3: pass",
    "a stopped child": "p = subprocess.Popen(['sleep', '2']); time.sleep(1)\n"
    "p.send_signal(signal.SIGSTOP); time.sleep(2); p.kill()",
}


def run(program):
    # Without a rest after its imports, Python would be charged for what it computes next.
    prelude = "import os, select, signal, subprocess, threading, time\n"
    prelude += "time.sleep(1); start = time.monotonic()\n"
    command = [SIMULATE, sys.executable, "-S", "-c", prelude + program]
    return subprocess.check_output(command, timeout=120)


@pytest.mark.parametrize("name", WAITS)
def test_a_wait_takes_its_time_and_no_more(name):
    seconds = run(f"{WAITS[name]}\nprint(time.monotonic() - start)")
    assert float(seconds) == pytest.approx(3, abs=0.005)


def test_a_loop_that_never_waits_does_not_stop_the_clock():
    run("t = threading.Timer(0.02, int); t.start()\nwhile t.is_alive(): pass")


def test_a_test_shares_the_clock_of_its_children(clock):
    child = subprocess.Popen(["sleep", "5"])
    time.sleep(4.99)
    assert child.poll() is None
    time.sleep(0.02)
    assert child.poll() == 0


def test_a_tests_own_work_and_its_childrens_take_no_time(clock):
    start = time.monotonic()
    work = "import time\nwhile time.process_time() < 0.3: pass"
    subprocess.run([sys.executable, "-S", "-c", work], check=True)
    assert time.monotonic() - start < 0.001

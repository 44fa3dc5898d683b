"""Regions reach the report however their process ends, and wherever it runs."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

STEPS = ["begin", "step", "sleep", 0.05, "end"] * 4
OTHER_USER = ["setpriv", "--reuid=1234", "--regid=1234", "--clear-groups"]


@pytest.fixture
def sender(h100):
    return h100.build / "tests" / "bin" / "region_sender"


def assert_four_steps(result):
    [step] = result["regions"]
    assert (step["label"], step["count"], result["lost_spans"]) == ("step", 4, 0)
    assert step["seconds"] >= 0.2
    assert step["joules"] == pytest.approx(120 * step["seconds"], rel=0.05)


@pytest.mark.parametrize(("ending", "status"), [("_exit", 0), ("kill", 137)])
def test_a_region_that_has_ended_survives_its_process(h100, sender, ending, status):
    assert_four_steps(h100.json("run", "--record", "a.db", sender, *STEPS, ending, status=status))


def test_nested_runs_both_have_them(h100, sender):
    inner = [h100.path, "run", "--record", "inner.db", sender, *STEPS]
    assert_four_steps(h100.json("run", "--record", "outer.db", *inner))
    assert_four_steps(h100.json("report", "inner.db"))


def test_a_scrubbed_environment_loses_nothing(h100, sender):
    scrubbed = f"env -u GPUERG_CHANNEL -u GPUERG_RECEIVERS {sender} {' '.join(map(str, STEPS))}; :"
    inner = [h100.path, "run", "--record", "inner.db", "sh", "-c", scrubbed]
    assert_four_steps(h100.json("run", "--record", "outer.db", *inner))
    assert_four_steps(h100.json("report", "inner.db"))


def test_an_empty_variable_sends_nothing(h100, sender):
    program = ["env", "GPUERG_CHANNEL=", sender, *STEPS]
    assert h100.json("run", "--record", "a.db", *program)["regions"] == []


@pytest.mark.real_time
@pytest.mark.parametrize(
    "wrapper",
    [["unshare", "-n"], ["unshare", "-rnpf"], OTHER_USER, ["unshare", "-n", *OTHER_USER]],
    ids=["network", "rootless", "user", "both"],
)
def test_other_namespaces_and_users(h100, sender, wrapper):
    if not shutil.which(wrapper[0]) or subprocess.run([*wrapper, "true"], check=False).returncode:
        pytest.skip("this user may not do that")
    if os.getenv("TEST_SANITIZER") and wrapper != ["unshare", "-n"]:
        pytest.skip("a sanitizer needs its own /proc, and its folder for reports")
    # The other user may have no way into the build folder.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for file in [sender, *(h100.build / "tests" / "fakes").glob("nvml/lib*.so*")]:
            shutil.copy(file, folder)
        program = [
            "env",
            "-u",
            "FAKE_GPU_LOAD",
            f"LD_LIBRARY_PATH={folder}",
            f"{folder}/{sender.name}",
        ]
        assert_four_steps(h100.json("run", "--record", "a.db", *wrapper, *program, *STEPS))


@pytest.mark.parametrize("ending", ["", "kill"])
def test_an_open_region_ends_with_its_process(h100, sender, ending):
    script = f"{sender} begin epoch sleep 0.3 {ending}; sleep 1"
    result = h100.json("run", "--record", "a.db", "sh", "-c", script)
    [epoch] = result["regions"]
    assert epoch["count"] == 1 and 0.3 <= epoch["seconds"] < result["seconds"] - 0.5
    assert epoch["joules"] == pytest.approx(120 * epoch["seconds"], rel=0.05)


def test_a_region_that_outlives_the_run_ends_with_it(h100, sender):
    script = f"{sender} begin epoch touch begun wait over >/dev/null 2>&1 & "
    script += f"{sender} wait begun sleep 0.3"
    try:
        result = h100.json("run", "--record", "a.db", "sh", "-c", script)
    finally:
        (h100.folder / "over").touch()
    assert 0.3 <= result["regions"][0]["seconds"] <= result["seconds"]


def test_no_socket_stays_behind(h100):
    def folder_of(process):
        return Path("/dev/shm", process.stdout.readline().strip())

    program = ["sh", "-c", "echo $GPUERG_CHANNEL; read line"]
    killed = h100.start("run", "--record", "a.db", *program, stdin=subprocess.PIPE)
    stale = folder_of(killed)
    assert stale.exists()
    killed.kill()
    killed.communicate()
    later = h100.start("run", "--record", "b.db", *program)
    own = folder_of(later)
    later.wait()
    assert not stale.exists() and not own.exists()

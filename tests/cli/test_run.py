"""`run`: its figures, its exit statuses, and what the program inherits."""

import ctypes
import json
import os
import signal
import sys

import pytest
from support.results import codes

BURN = """
import os, sys, time
gpu, seconds, watts = sys.argv[1:]
start = time.monotonic() + 0.2  # the fake sensor must know of the load before it begins
with open(os.environ["FAKE_GPU_LOAD"], "a") as load:
    load.write(f"{gpu} {start} {start + float(seconds)} {watts}\\n")
time.sleep(0.2 + float(seconds))
"""


def burn(gpu, seconds, watts):
    return ["--", sys.executable, "-c", BURN, gpu, seconds, watts]


def add_package(gpuerg, number=0):
    zone = gpuerg.sysfs / "class" / "powercap" / f"intel-rapl:{number}"
    zone.mkdir(parents=True)
    (zone / "name").write_text(f"package-{number}\n")
    (zone / "max_energy_range_uj").write_text("262143328850\n")
    (zone / "energy_uj").write_text("1000000\n")
    return zone / "energy_uj"


@pytest.mark.parametrize(("keys", "method"), [("idle=120", "counter"), ("no_counter", "samples")])
def test_the_energy_of_a_known_load(h100, keys, method):
    result = h100.use_fakes("nvml", gpus=keys).json("run", *burn(0, 1, 300))
    truth = 300 + 120 * result["seconds"]
    assert result["joules"] == pytest.approx(truth, rel=0.03)
    assert abs(result["joules"] - truth) <= result["joules_error"]
    assert result["co2_grams"] == pytest.approx(result["joules"] / 3.6e6 * 500)
    assert (result["method"], result["exit_code"], result["cpu"]) == (method, 0, None)
    assert result["devices"][0]["pci"] == "0000:10:00.0"


def test_only_the_gpus_that_the_program_sees(h100):
    h100.use_fakes("nvml", "cuda", gpus="idle=100;idle=50")
    for options, env, watts in [
        ([], {}, 150),
        ([], {"CUDA_VISIBLE_DEVICES": "1"}, 50),
        (["--device", "10:00"], {}, 100),
    ]:
        result = h100.json("run", *options, "sleep", 0.5, env=env)
        assert result["mean_watts"] == pytest.approx(watts, rel=0.02)
        assert result["joules"] == pytest.approx(sum(d["joules"] for d in result["devices"]))


@pytest.mark.parametrize(
    ("gpus", "env", "cause"),
    [
        ("", {}, "nvml"),
        ("mismatch", {}, "version"),
        ("idle=1", {"CUDA_VISIBLE_DEVICES": ""}, "CUDA_VISIBLE_DEVICES hides"),
    ],
)
def test_no_sensor_gives_null_and_the_reason(gpuerg, gpus, env, cause):
    result = gpuerg.use_fakes("nvml", gpus=gpus).json("run", "sleep", 0.1, env=env)
    assert result["joules"] is result["co2_grams"] is result["method"] is None
    assert result["seconds"] >= 0.1
    assert codes(result) == {"no_sensor"}
    assert cause in result["warnings"][0]["message"]


def test_the_processor_is_reported_apart(h100):
    counter = add_package(h100)
    script = f"sleep 0.2; printf 9 1<> {counter}; sleep 0.5"
    result = h100.json("run", "sh", "-c", script)
    assert result["cpu"]["joules"] == pytest.approx(8, rel=0.25)
    assert result["mean_watts"] == pytest.approx(120, rel=0.02)
    assert len(result["devices"]) == 1


def test_unreadable_processors_cost_one_hint(h100):
    def obey_modes_as_root():
        pr_capbset_drop, cap_dac_override, cap_dac_read_search = 24, 1, 2
        for capability in (cap_dac_override, cap_dac_read_search):
            ctypes.CDLL(None).prctl(pr_capbset_drop, capability, 0, 0, 0)

    for number in (0, 1):
        add_package(h100, number).chmod(0)
    result = h100.json("run", "sleep", 0.3, preexec_fn=obey_modes_as_root)
    assert result["mean_watts"] == pytest.approx(120, rel=0.02)
    assert result["cpu"] is None
    assert [warning["code"] for warning in result["warnings"]].count("cpu_unreadable") == 1


def test_streams_and_options_are_the_programs(h100, tmp_path):
    (tmp_path / "input").write_text("in\n")
    with (tmp_path / "input").open() as stream:
        done = h100("run", "sh", "-c", 'cat; echo "$0" >&2', "--json", stdin=stream)
    assert done.stdout == "in\n"
    assert done.stderr.startswith("--json\nEnergy of sh")
    assert "about 5%" in done.stderr
    assert json.loads(h100("run", "--json", "true", b"\xff").stderr)["command"] == ["true", "\\xff"]


@pytest.mark.parametrize(
    ("script", "status", "number"), [("exit 7", 7, None), ("kill -SEGV $$", 139, signal.SIGSEGV)]
)
def test_a_program_that_fails_is_still_reported(h100, script, status, number):
    result = h100.json("run", "sh", "-c", f"ulimit -c 0; sleep 0.2; {script}", status=status)
    assert (result["exit_code"], result["signal"]) == (status, number)
    assert result["joules"] > 0


def test_a_program_that_cannot_start_leaves_nothing(h100, tmp_path):
    (tmp_path / "plain").touch()
    options = ("run", "--record", "a.db", "-o", "a.json")
    assert "command not found" in h100(*options, "no-such-program", status=127).stderr
    assert "leave out the quotes" in h100(*options, "sleep 1", status=127).stderr
    assert "Permission denied" in h100(*options, "./plain", status=126).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["plain"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--bad"], "--bad"),
        (["-o", "missing/a.json"], "No such file"),
        (["-o", "."], "Is a directory"),
        (["-o", "/dev/fd/4"], "Bad file"),
        (["--record", "missing/a.db"], "No such file"),
        (["--record", "a", "-o", "./a"], "will not write"),
        (["-o", "a.db"], "--record FILE"),
        (["--device", "no such"], "no such"),
    ],
)
def test_its_own_failures_come_before_the_program(h100, tmp_path, options, cause):
    assert cause in h100("run", *options, "touch", "ran", status=125).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_program_inherits_what_it_would_without_gpuerg(h100):
    def prepare():
        os.close(0)
        for number in (signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})

    def inherited(*program):
        return h100("run", *program, preexec_fn=prepare).stdout.split()

    blocked, ignored = inherited("grep", "^Sig[BI]", "/proc/self/status")[1::2]
    assert int(blocked, 16) == 1 << signal.SIGUSR1 - 1
    watched = sum(1 << n - 1 for n in (signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE))
    assert int(ignored, 16) & watched == 1 << signal.SIGHUP - 1 | 1 << signal.SIGCHLD - 1
    # ls opens the folder as 0, which was closed.
    assert inherited("--record", "a.db", "ls", "/proc/self/fd") == ["0", "1", "2"]


def test_descendants_are_named_or_waited_for(h100, tmp_path):
    lingering = "(while [ ! -e done ]; do sleep 0.05; done) >/dev/null 2>&1 &"
    try:
        assert "descendants_running" in codes(h100.json("run", "sh", "-c", lingering))
    finally:
        (tmp_path / "done").touch()
    result = h100.json("run", "--wait-descendants", "sh", "-c", "sleep 1 & exit 4", status=4)
    assert result["seconds"] >= 1
    assert "descendants_running" not in codes(result)


def test_another_process_on_the_gpu_is_named(h100):
    h100.use_fakes("nvml", gpus=f"pids={os.getpid()}")
    assert "other_process" in codes(h100.json("run", "sleep", 0.3))

"""`gpuerg tune -- PROGRAM`, on a program whose step the parameters set."""

import json
import signal
import sys
from pathlib import Path

import pytest
from python.conftest import sanitizer_settings

BRIEF = ["--steady-time", "1s"]
FOR_EVER = 10**9
COUNTING = """
import sys, gpuerg, helpers
for _ in range(20):
    with gpuerg.measure("step", work=(100, "token")):
        helpers.work(0.1 * int(sys.argv[1]) ** 0.5)
"""


@pytest.fixture
def looping(program):
    """A step of a fixed part, and a part that takes `seconds` at `watts` above idle."""

    def words(seconds="0.01", watts=300, count=FOR_EVER):
        step = f"kernel:fixed:0.01:300 kernel:varied:{seconds}:{watts} sync"
        return program(f"repeat:{count} {step} end")

    return words


def by_value(result):
    return {next(iter(row["parameters"].values())): row for row in result["configurations"]}


def test_an_endless_program_is_judged_by_its_step(cupti, looping):
    # A step of just 20 ms keeps time with the samples, and its error would leave all three close.
    result = cupti.json("tune", "-p", "W=400,100,500", *BRIEF, *looping("0.013", "{W}"))
    assert result["winner"]["parameters"] == {"W": 100} and result["unit"] == "step"
    rows = by_value(result)
    for watts, row in rows.items():
        assert row["joules"] == pytest.approx(0.01 * 420 + 0.013 * (120 + watts), rel=0.02)
    assert [row["runs"] for row in rows.values()] == [2, 2, 1]
    assert result["saving"]["energy"] == pytest.approx(1 - 7.06 / 10.96, abs=0.02)
    (cupti.folder / "t.json").write_text(json.dumps(result))
    assert "Per step:" in cupti("report", "t.json").stdout
    assert [path.name for path in cupti.folder.iterdir()] == ["t.json"]


def test_a_batch_is_judged_per_sample_unless_the_work_is_given(cupti, looping):
    search = ["tune", "-p", "BATCH=10,40", *BRIEF]
    result = cupti.json(*search, *looping("0.0{BATCH}"))
    assert result["winner"]["parameters"] == {"BATCH": 40} and result["unit"] == "sample"
    assert result["winner"]["joules"] == pytest.approx(0.05 * 420 / 40, rel=0.02)
    text = cupti(*search, "--work", 512, "--unit", "token", *looping("0.0{BATCH}")).stdout
    assert "Least energy: BATCH=10" in text and "Per token:" in text


def test_a_step_holds_every_accumulated_batch(cupti, program):
    step = "repeat:{grad_acc} kernel:batch:0.0{BATCH}:300 end kernel:optimizer:0.01:300 sync"
    words = program(f"repeat:{FOR_EVER} {step} end")
    result = cupti.json("tune", "-p", "BATCH=13", "-p", "grad_acc=1,4", *BRIEF, *words)
    assert result["winner"]["parameters"]["grad_acc"] == 4 and result["work"] == "BATCH*grad_acc"
    assert result["winner"]["joules"] == pytest.approx((4 * 0.013 + 0.01) * 420 / 52, rel=0.02)


def test_the_work_that_regions_count_comes_before_the_batch(cupti):
    (cupti.folder / "train.py").write_text(COUNTING)
    path = f"PYTHONPATH={cupti.build / 'python'}:{Path(__file__).parents[1]}/python/stand_ins"
    words = ["--", "env", path, sys.executable, "-B", "train.py", "{BATCH}"]
    result = cupti.json("tune", "-p", "BATCH=1,2", *words, env=sanitizer_settings())
    assert result["unit"] == "token" and result["winner"]["parameters"] == {"BATCH": 1}
    assert result["winner"]["joules"] == pytest.approx(0.1 * 420 / 100, rel=0.03)


def test_a_limit_on_the_slowdown_holds(cupti, program):
    words = program(f"repeat:{FOR_EVER} kernel:a:0.001:300 kernel:b:0.0{{T}}:{{W}} sync end")
    search = ["tune", "-p", "T=10,14", "-p", "W=500,100", "-c", "(T == 10) == (W == 500)", *BRIEF]
    assert cupti.json(*search, *words)["winner"]["parameters"] == {"T": 14, "W": 100}
    limited = cupti.json(*search, "--max-slowdown", "10%", *words)
    assert limited["winner"]["parameters"] == {"T": 10, "W": 500}


def test_runs_of_different_numbers_of_steps_are_compared_whole(cupti, program):
    words = program("repeat:{N} kernel:a:0.01:300 kernel:b:0.01:{W} sync end")
    search = ["-p", "N=50,100", "-p", "W=100,300", "-c", "(N == 50) == (W == 300)"]
    result = cupti.json("tune", *search, *words)
    assert result["unit"] == "run" and result["winner"]["parameters"] == {"N": 50, "W": 300}


def test_values_stay_words_and_a_failure_has_its_last_lines(cupti, looping):
    script = 'printf "%s|" "$1" "$2" >>seen; echo noise; '
    script += '[ "$1" = ok ] || { echo "no $1" >&2; exit 3; }'
    words = ["sh", "-c", script + '; shift 2; "$@"; true', "sh", "{V}", "@{W}", *looping()[1:]]
    search = ["tune", "-p", "V=a b; echo {V},ok", *BRIEF, "--json", "--", *words]
    result = json.loads(cupti(*search).stdout)
    assert (cupti.folder / "seen").read_text() == "a b; echo {V}|@{W}|" + "ok|@{W}|" * 2
    failed = result["configurations"][0]
    assert failed["outcome"] == "crashed"
    assert failed["message"] == "exit status 3\nnoise\nno a b; echo {V}"
    assert result["winner"]["index"] == result["reference_index"] == 1


@pytest.mark.parametrize(
    ("values", "given"),
    [("125M,1k,007,8,2:4:2", ["125M", "1k", "007", 8, 2, 4]), ("3.9,3.10", [3.9, "3.10"])],
)
def test_values_are_passed_and_reported_as_they_were_typed(cupti, values, given):
    words = ["-p", f"V={values}", "--", "sh", "-c", "echo $0 >>seen; sleep 1", "{V}"]
    result = cupti.json("tune", *words)
    assert list(by_value(result)) == given
    assert (cupti.folder / "seen").read_text().split()[: len(given)] == list(map(str, given))


def test_a_program_that_hangs_or_ignores_its_end_is_ended(cupti, looping):
    script = 'trap "" TERM; echo $$ >>pids; [ $0 = 1 ] && exec "$@"; exec sleep 1000'
    words = ["--", "sh", "-c", script, "{X}", *looping()[1:]]
    result = cupti.json("tune", "-p", "X=0,1", "--timeout", "10s", *BRIEF, *words)
    assert [row["outcome"] for row in result["configurations"]] == ["hung", "valid"]
    pids = (cupti.folder / "pids").read_text().split()
    assert not any(Path("/proc", pid).exists() for pid in pids)


def test_an_interruption_keeps_the_results_and_leaves_nothing(cupti, looping, wait_until):
    scratch = cupti.folder / "tmp"
    scratch.mkdir()
    script = '[ $0 = 0 ] && exec "$@"; echo $$ >next; mv next pid; exec sleep 100000'
    words = ["--json", "--", "sh", "-c", script, "{X}", *looping()[1:]]
    process = cupti.start("tune", "-p", "X=0,1", *BRIEF, *words, env={"TMPDIR": str(scratch)})
    wait_until((cupti.folder / "pid").exists)
    process.send_signal(signal.SIGTERM)
    result = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 1 and not result["complete"] and result["winner"]["index"] == 0
    assert not Path("/proc", (cupti.folder / "pid").read_text().strip()).exists()
    assert not any(scratch.iterdir())


def test_without_a_sensor_the_program_is_not_left_to_run(gpuerg):
    done = gpuerg("tune", "-p", "X=100000,200000", "--", "sleep", "{X}", status=1)
    assert "no GPU with a readable sensor" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-p X=1 -- app {Y}", "no {X}"),
        ("-- app", "something to tune"),
        ("-p X=1 app {X}", "after --"),
        ("-p X=1 --block 32 -- app {X}", "no kernel's"),
        ("-p X=1 --resume r -- app {X}", "for kernels"),
        ("-p X=1 --work Y -- app {X}", "Y"),
        ("-p X=1 --unit token -- app {X}", "with --work"),
        ("-p X=1 --work X --block 1 --grid 1 k.cu", "for a program"),
    ],
)
def test_bad_usage_names_its_cause(gpuerg, words, cause):
    assert cause in gpuerg("tune", *words.split(), status=2).stderr

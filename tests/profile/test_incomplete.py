"""A profile says what it could not trace, replay or show."""

import sqlite3

import pytest
from support.results import query

BUSY = "repeat:40 kernel:k:0.05:300 sync end"
QUEUED = "kernel:k:0.5:300 kernel:k:0.5:300 sleep:0.99"


def assert_work_is_not_idle(result):
    assert "(untraced)" in [row["name"] for row in result["kernels"]]
    assert result["idle"]["dynamic_joules"] < 0.03 * result["dynamic_joules"]


def recorded_seconds(path):
    try:
        return query(path, "SELECT max(seconds) FROM energies")[0][0] or 0
    except sqlite3.Error:
        return 0


def messages(result):
    return {warning["code"]: warning["message"] for warning in result["warnings"]}


@pytest.mark.parametrize("through_a_shell", [False, True])
def test_a_killed_program_may_lack_its_last_kernels(cupti, program, through_a_shell):
    words = program(f"{BUSY} {QUEUED} kill")
    if through_a_shell:
        words = ["sh", "-c", '"$@"; exit $?', *words]
    result = cupti.json("profile", "--record", "run.db", *words, status=137)
    assert cupti.json("report", "run.db")["warnings"] == result["warnings"]
    assert_work_is_not_idle(result)
    assert "(untraced)" in messages(result)["trace_cut_short"]


@pytest.mark.parametrize("options", [[], ["--delay", "0.5s"]])
def test_a_worker_that_dies_early_leaves_the_rest_of_the_run_idle(cupti, program, options):
    words = program(f"{BUSY} sleep:3 {QUEUED} _exit")
    result = cupti.json("profile", *options, "sh", "-c", '"$@"; sleep 3', *words)
    assert_work_is_not_idle(result)
    if not options:
        assert result["idle"]["seconds"] == pytest.approx(6, abs=0.5)


def test_a_recording_that_is_cut_off_takes_no_awaited_work_for_idle(cupti, program, wait_until):
    process = cupti.start("profile", "--record", "run.db", *program(f"{BUSY} kernel:k:60:300 sync"))
    wait_until(lambda: recorded_seconds(cupti.folder / "run.db") > 5)
    process.kill()
    process.communicate()
    assert_work_is_not_idle(cupti.json("report", "run.db"))


def test_work_that_was_only_late_leaves_no_untraced_time(cupti, program):
    result = cupti.json("profile", *program("kernel:k:3:300 sync"))
    assert [row["name"] for row in result["kernels"]] == ["k"]


def test_a_program_that_exits_lacks_none(cupti, program):
    words = program("kernel:k:0.01:300")
    result = cupti.json("profile", "sh", "-c", '"$@"; exit 1', *words, status=1)
    assert result["kernels"] and "trace_cut_short" not in messages(result)


@pytest.mark.parametrize(
    ("steps", "is_cut_short"),
    [
        ("kernel:k:30:300 _exit", True),
        ("kernel:k:0.01:300 sync sleep:2 _exit", False),
        ("kernel:k:0.2:300 fork _exit end", False),
    ],
)
def test_a_worker_without_exit_handlers_may_lack_its_last(cupti, program, steps, is_cut_short):
    result = cupti.json("profile", "sh", "-c", '"$@"; true', *program(steps))
    assert ("trace_cut_short" in messages(result)) == is_cut_short


def test_an_early_end_is_the_reason_for_no_kernels(cupti):
    result = cupti.json("profile", "sh", "-c", "kill $$", status=143)
    assert "did not end normally" in messages(result)["no_kernels"]


def test_the_text_says_why_a_kernel_was_not_replayed(cupti, program):
    steps = "use:pinned repeat:40 repeat:10 add:reader:0.005:300 end sync end"
    text = cupti("profile", "--replay", *program(steps)).stderr
    assert "No replay:   reader: " in text and "host" in text.partition("reader: ")[2]


def test_a_graph_that_is_not_replayed_says_why_and_not_to_allow_more_time(cupti, program):
    node = "kernel:node:0.005:300"
    steps = f"repeat:3 {node} end repeat:100 record host {node} end sync end"
    said = " ".join(messages(cupti.json("profile", "--replay", *program(steps))).values())
    assert "function on the host" in said and "--replay-time" not in said


def test_a_long_path_of_ranges_keeps_its_end(cupti, program):
    steps = f"push:{'outer' * 12} push:attention push:query kernel:k:0.01:300"
    assert "… > attention > query  " in cupti("profile", "--by", "range", *program(steps)).stderr

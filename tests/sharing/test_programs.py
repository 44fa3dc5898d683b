"""A program's own energy, on a board that others use."""

import json
import os
import shlex
import socket
import struct
import subprocess
import sys
import time

import pytest
from python.conftest import sanitizer_settings
from support.results import codes, query

HOST_PID = 2**22 + 1  # beyond every real one, as the host's are in a container


def finish(board, process, name="own"):
    _, messages = process.communicate("\n", timeout=120)
    assert process.returncode == 0, messages
    return json.loads((board.gpuerg.folder / f"{name}.json").read_text())


def go_on(process):
    print(file=process.stdin, flush=True)


def holds(row, key, truth):
    return row[key] == pytest.approx(truth, abs=row["joules_error"])


@pytest.mark.parametrize("options", [[], ["--record", "run.db"]])
def test_a_run_gets_its_own_energy_and_names_its_neighbours(board, options):
    hot, cool = board.neighbour("hot"), board.neighbour("cool")
    run = board.measure("run", *options)
    board.list(hot, run.program, cool)
    truth = board.plan_spells({hot: 500, run.program: 250, cool: 100}, 40)
    time.sleep(41)
    result = finish(board, run)
    idle = board.IDLE_WATTS * result["seconds"]
    assert result["board_joules"] == pytest.approx(sum(truth.values()) + idle, rel=0.01)
    assert holds(result, "dynamic_joules", truth[run.program])
    assert holds(result, "joules", truth[run.program] + idle / 3)
    assert result["dynamic_joules"] == pytest.approx(truth[run.program], rel=0.2)
    assert result["method"] == "attributed" and "other_process" in codes(result)
    assert result["neighbours"] == [f"hot (pid {hot})", f"cool (pid {cool})"]
    if options:
        assert board.gpuerg.json("report", "run.db") == result
        text = board.gpuerg("report", "run.db").stdout
        assert "Whole board: " in text and f"Neighbours:  hot (pid {hot}), cool" in text


@pytest.mark.parametrize("watts", [(50, 550), (550, 50), (300, 300)])
def test_programs_that_are_never_apart_have_wide_intervals(board, watts):
    other = board.neighbour()
    run = board.measure("run")
    board.list(other, run.program)
    truth = board.plan([(run.program, watts[0], 2, 30), (other, watts[1], 2, 30)])
    time.sleep(31)
    assert holds(finish(board, run), "dynamic_joules", truth[run.program])


@pytest.mark.parametrize(
    "listed",
    [
        lambda own, stranger: [own],
        lambda own, stranger: [],
        lambda own, stranger: [0, 0],
        lambda own, stranger: [HOST_PID, HOST_PID + 1],
        lambda own, stranger: [own, HOST_PID],
        lambda own, stranger: [own, stranger],
    ],
    ids=["seen", "unlisted", "hidden", "the host's", "one by chance", "both by chance"],
)
def test_alone_the_board_is_the_programs_whatever_ids_the_driver_gives(board, listed):
    run = board.measure("run", "--record", "run.db")
    pids = listed(run.program, stranger=os.getppid())
    board.list(*pids)
    truth = board.plan_spells(dict.fromkeys(pids or [1], 300), 8)
    time.sleep(9)
    result = finish(board, run)
    assert result["joules"] == result["board_joules"]
    assert result["dynamic_joules"] == pytest.approx(sum(truth.values()), rel=0.02)
    assert (result["method"], result["neighbours"]) == ("counter", [])
    assert not query(board.gpuerg.folder / "run.db", "SELECT * FROM readings WHERE kind > 8")


@pytest.mark.parametrize("cause", ["mps", "no polls"])
def test_where_there_are_no_shares_the_figure_is_said_to_be_the_boards(board, cause):
    if cause == "no polls":
        board.gpuerg.env["FAKE_GPUS"] = f"pids=@{board.pids}"
    other = board.neighbour("nvidia-cuda-mps-server" if cause == "mps" else "neighbour")
    board.list(other)
    run = board.measure("run")
    board.list(other, run.program)
    truth = board.plan_spells({other: 300, run.program: 300}, 6)
    time.sleep(6)
    result = finish(board, run)
    assert result["joules"] == result["board_joules"] and len(result["neighbours"]) == 1
    assert any("the whole board's" in warning["message"] for warning in result["warnings"])
    assert holds(result, "dynamic_joules", truth[run.program])


def test_a_program_that_is_never_seen_may_have_used_nothing(board):
    other = board.neighbour()
    board.list(other)
    run = board.measure("run")
    board.plan([(other, 400, 0, 5)])
    time.sleep(5)
    result = finish(board, run)
    assert result["joules"] == result["board_joules"]
    assert result["joules_error"] == pytest.approx(result["joules"], rel=0.05)


def assert_unshared(result, own_joules, is_alone):
    assert result["joules"] == result["board_joules"]
    assert holds(result, "dynamic_joules", own_joules)
    assert ("other_process" not in codes(result)) == is_alone
    assert (result["joules_error"] < 0.03 * result["joules"]) == is_alone


@pytest.mark.parametrize("is_alone", [True, False])
def test_more_of_the_hosts_ids_than_the_program_has_processes_are_a_neighbour(board, is_alone):
    second = shlex.join(map(str, board.program("second"))) if is_alone else "echo; read -r _"
    run = board.measure("run", then=second)
    go_on(run)
    run.stdout.readline()
    board.list(HOST_PID, HOST_PID + 1)
    truth = board.plan_spells({HOST_PID: 200, HOST_PID + 1: 500}, 10)
    time.sleep(11)
    assert_unshared(finish(board, run), truth[HOST_PID] + is_alone * truth[HOST_PID + 1], is_alone)


OWN, OTHER = HOST_PID, HOST_PID + 1
IN_A_CONTAINER = {
    "alone": [(OWN, 200, 2, 20)],
    "brief processes": [(OWN + 2 + i, 200, 2 + 0.6 * i, 2.05 + 0.6 * i) for i in range(30)],
    "a desktop": [
        (OWN, 200, 2, 10),
        (OTHER, 200, 10, 10.2),
        (OWN, 200, 10.2, 18),
        (OTHER, 200, 18, 18.2),
        (OWN, 200, 18.2, 25),
    ],
    "an outsider": [(OWN, 200, 2, 20), (OTHER, 500, 2, 20)],
    "a late outsider": [(OWN, 200, 2, 10), (OTHER, 500, 12, 28)],
    "an early outsider": [(OTHER, 500, -1, 10)],
}


@pytest.mark.parametrize("case", IN_A_CONTAINER)
def test_the_polls_show_a_neighbour_that_a_container_hides(board, case):
    board.contain()
    board.list()
    truth = board.plan(IN_A_CONTAINER[case])
    time.sleep(1 if case == "an early outsider" else 0)
    run = board.measure("run")
    board.list(run.program)
    time.sleep(max(spell[3] for spell in IN_A_CONTAINER[case]) + 1)
    is_alone = "outsider" not in case
    result = finish(board, run)
    if is_alone:
        assert "other_process" not in codes(result)
        assert result["joules_error"] < 0.03 * result["joules"]
    else:
        assert_unshared(result, truth.get(OWN, 0), is_alone)


@pytest.mark.parametrize("ids_differ", [False, True])
def test_within_a_container_shares_need_polls_by_its_ids(board, ids_differ):
    board.contain()
    other = board.neighbour()
    run = board.measure("run")
    named = (OWN, OTHER) if ids_differ else (run.program, other)
    board.plan([(named[1], 100, 0, 1)])
    board.list(other)
    time.sleep(2)
    board.list(other, run.program)
    truth = board.plan_spells(dict(zip(named, (200, 500), strict=True)), 30)
    time.sleep(31)
    result = finish(board, run)
    assert holds(result, "dynamic_joules", truth[named[0]])
    message = next(w["message"] for w in result["warnings"] if w["code"] == "other_process")
    assert ("the whole board's" in message) == ids_differ


def test_a_budget_is_not_spent_by_a_neighbour(board):
    other = board.neighbour()
    run = board.measure("run", "--budget", "2kJ")
    board.list(other, run.program)
    board.plan([(other, 500, 2, 12)])
    time.sleep(13)
    result = finish(board, run)
    assert result["joules"] == pytest.approx(60 * result["seconds"], rel=0.1)
    assert result["board_joules"] > 6000


def in_turns(board, run, other, rounds=8):
    """The program's second of work at 200 W, then the neighbour's at 500 W."""
    board.list(other, run.program)
    time.sleep(2)
    spells = [(run.program, 200, 3 * i, 3 * i + 1) for i in range(rounds)]
    board.plan(spells + [(other, 500, 3 * i + 1.5, 3 * i + 2.5) for i in range(rounds)])
    return finish(board, run)


def test_regions_are_the_programs_own(board):
    steps = "begin work sleep 1 end begin wait sleep 2 end " * 8
    run = board.measure(
        "run", "--record", "run.db", then=f"{board.gpuerg.build}/tests/bin/region_sender {steps}"
    )
    result = in_turns(board, run, board.neighbour())
    regions = {row["label"]: row for row in result["regions"]}
    for label, own, whole in (("work", 8 * 260, 8 * 320), ("wait", 8 * 120, 8 * 740)):
        assert holds(regions[label], "joules", own)
        assert regions[label]["joules"] == pytest.approx(own, rel=0.15)
        assert regions[label]["board_joules"] == pytest.approx(whole, rel=0.1)


def test_a_profile_gives_its_kernels_none_of_a_neighbours_energy(board):
    steps = "repeat:8 kernel:work:1:0 sync sleep:2 end"
    run = board.measure("profile", then=f"{board.gpuerg.build}/tests/bin/traced_program {steps}")
    result = in_turns(board, run, board.neighbour())
    (kernel,) = result["kernels"]
    assert kernel["joules"] == pytest.approx(8 * 260, rel=0.1) and holds(kernel, "joules", 8 * 260)
    assert kernel["joules"] + result["idle"]["joules"] == pytest.approx(result["joules"])
    assert "untraced_work" not in codes(result)


def start_a_brief_loop(board, seconds, neighbours, *options):
    steps = f"sleep:6 repeat:10 kernel:a:{seconds}:200 kernel:b:{seconds}:200 end sync sleep:0.2"
    program = f"{board.gpuerg.build}/tests/bin/traced_program {steps}"
    run = board.measure("profile", *options, then=program)
    board.list(*neighbours, run.program)
    time.sleep(2)
    return run


def test_brief_kernels_do_not_take_the_error_of_the_split(board):
    other = board.neighbour()
    run = start_a_brief_loop(board, 0.001, [other])
    # As if the polls had named the program for some of its neighbour's work.
    board.plan([(other, 400, 0.5, 2), (run.program, 400, 1.5, 2), (other, 400, 3, 5)])
    assert holds(finish(board, run)["work"], "joules", 0.02 * (200 + board.IDLE_WATTS / 2))


def test_the_stages_add_up_in_company(board):
    others = [board.neighbour() for _ in range(4)]
    run = start_a_brief_loop(board, 0.005, others)
    board.plan([(others[0], 400, 0.5, 2)])
    result = finish(board, run)
    step, startup, rest = result["steady_step"], result["startup"], result["rest"]
    stages = startup["joules"] + step["count"] * step["joules"] + rest["joules"]
    assert stages == pytest.approx(result["joules"]) and rest["joules"] > 0


def test_the_ranges_add_up_in_company(board):
    others = [board.neighbour() for _ in range(4)]
    run = start_a_brief_loop(board, 0.005, others, "--by", "range")
    board.plan([(others[0], 400, 0.5, 2)])
    result = finish(board, run)
    [outside] = result["ranges"]
    assert outside["joules"] == pytest.approx(result["joules"])


def test_compare_takes_the_energy_above_idle(board):
    alone = board.measure("run", name="alone")
    board.list(alone.program)
    board.plan([(alone.program, 200, 2, 10)])
    time.sleep(11)
    finish(board, alone, "alone")
    board.list()
    in_turns(board, board.measure("run", then="sleep 24"), board.neighbour())
    compared = board.gpuerg.json("compare", "--max-increase", "5%", "alone.json", "own.json")
    assert compared["above_idle"] and compared["ratio"] == pytest.approx(1, abs=0.05)
    assert not board.gpuerg.json("compare", "alone.json", "alone.json")["above_idle"]


def test_commands_tell_each_other_of_their_work_and_believe_nobody_else(board):
    sender = f"{board.gpuerg.build}/tests/bin/region_sender"
    steps = {"a": "begin a sleep 1 end sleep 1 " * 10, "b": "begin b sleep 1.5 end sleep 1 " * 8}
    runs = {
        name: board.measure("run", "--record", f"{name}.db", name=name, then=f"{sender} {words}")
        for name, words in steps.items()
    }
    a, b = runs.values()
    board.list(a.program, b.program)
    time.sleep(3)
    spells = [(a.program, 500, 2 * i, 2 * i + 1) for i in range(10)]
    truth = board.plan(spells + [(b.program, 100, 2.5 * i, 2.5 * i + 1.5) for i in range(8)])
    go_on(a)
    go_on(b)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as outsider:
        device = b"GPU-fa4e0000-1111-2222-3333-444444444400"
        times = [time.monotonic() - 1, time.monotonic()] * 64
        for message in (b"", b"x" * 5000, struct.pack("64sQ128d", device, 2**63, *times)):
            outsider.sendto(message, socket.MSG_DONTWAIT, f"\0gpuerg-queued-1-{a.pid}")
    for name, run, other in (("a", a, b), ("b", b, a)):
        result = finish(board, run, name)
        assert result["dynamic_joules"] == pytest.approx(truth[run.program], rel=0.1)
        sql = "SELECT DISTINCT value FROM readings WHERE kind = 11 ORDER BY 1"
        assert query(board.gpuerg.folder / f"{name}.db", sql) == [(0,), (other.pid,)]
    job = board.gpuerg.json("report", "--mix-jobs", "a.db", "b.db")
    assert job["joules"] == pytest.approx(result["board_joules"], rel=0.02)


@pytest.mark.parametrize("has_polls", [True, False])
def test_a_job_has_its_ranks_energy_and_not_an_outsiders(board, has_polls):
    if not has_polls:
        board.gpuerg.env["FAKE_GPUS"] = f"pids=@{board.pids}"
    other = board.neighbour()
    a, b = (board.measure("run", "--record", f"{name}.db", name=name) for name in "ab")
    board.list(a.program, b.program, other)
    truth = board.plan_spells({a.program: 250, b.program: 200, other: 500}, 30)
    time.sleep(20)
    finish(board, a, "a")
    time.sleep(11)
    finish(board, b, "b")
    job = board.gpuerg.json("report", "--mix-jobs", "a.db", "b.db")
    idle = board.IDLE_WATTS * job["seconds"]
    own = truth[a.program] + truth[b.program] + 2 / 3 * idle
    assert job["board_joules"] == pytest.approx(sum(truth.values()) + idle, rel=0.02)
    assert holds(job, "joules", own) and "other_process" in codes(job)
    assert (job["joules"] == pytest.approx(own, rel=0.15)) == has_polls


@pytest.mark.parametrize("is_parent", [False, True])
def test_within_a_program_a_parent_is_no_neighbour(board, is_parent):
    script = (
        "import ctypes, os, sys, gpuerg, time; ctypes.CDLL('libcuda.so.1');"
        "print(os.getpid(), flush=True); input();"
        "m = gpuerg.measure().__enter__(); time.sleep(6); m.__exit__(None, None, None);"
        "print(m.joules, m.board_joules)"
    )
    env = (
        board.gpuerg.env | {"PYTHONPATH": str(board.gpuerg.build / "python")} | sanitizer_settings()
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    words = [*board.program("parent", '"$@"'), "sh", sys.executable, "-B", "-c", script]
    with subprocess.Popen(words, env=env, **pipes) as parent:
        assert int(parent.stdout.readline()) == parent.pid
        go_on(parent)
        board.list(int(parent.stdout.readline()), parent.pid if is_parent else board.neighbour())
        own, whole = map(float, parent.communicate("\n")[0].split())
    assert (own, whole) == pytest.approx((720 if is_parent else 360, 720), rel=0.05)

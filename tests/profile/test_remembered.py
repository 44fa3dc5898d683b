"""A board's replayed kernels are remembered, so that a second run needs no loops."""

import shutil
from pathlib import Path

import pytest
from support.results import query

STEPS = "repeat:40 repeat:5 kernel:hot:0.0025:450 kernel:cool:{}:100 end sync end"


@pytest.fixture
def replay(cupti, program):
    def run(*options, cool_seconds=0.00253, **settings):
        steps = program(STEPS.format(cool_seconds))
        return cupti.json("profile", "--replay", *options, *steps, **settings)

    return run


def remembered(result):
    return {row["name"] for row in result["kernels"] if row["remembered_share"] == 1}


def test_a_second_run_needs_no_loops(cupti, replay):
    first, second = replay(), replay("--record", "second.db")
    assert (remembered(first), remembered(second)) == (set(), {"hot", "cool"})
    assert first["replay"]["seconds"] > 0.4 and second["replay"]["seconds"] == 0
    assert second["replay"]["replayed_share"] == second["replay"]["remembered_share"] == 1
    for result in (first, second):
        for row, watts in zip(result["kernels"], (570, 220), strict=True):
            assert row["mean_watts"] == pytest.approx(watts, rel=0.05)
            assert abs(row["joules"] - watts * row["seconds"]) <= row["joules_error"]
    assert query(cupti.folder / "second.db", "SELECT count(*) FROM replays") == [(0,)]

    shutil.rmtree(cupti.env["XDG_CACHE_HOME"])
    assert cupti.json("report", "second.db") == second
    assert "Remembered:  100%" in cupti("report", "second.db").stdout


def test_only_the_same_kernel_on_the_same_board_is_remembered(replay):
    replay()
    assert remembered(replay(cool_seconds=0.003)) == {"hot"}
    assert remembered(replay("--replay-afresh")) == set()
    assert remembered(replay(env={"FAKE_GPUS": "name=H100,limit=650"})) == set()


def test_a_damaged_or_missing_cache_costs_only_the_loops(cupti, replay):
    replay()
    [path] = Path(cupti.env["XDG_CACHE_HOME"]).glob("gpuerg/replays/*")
    heading, hot, cool = path.read_text().splitlines()
    path.write_text(f"{heading}\n{hot}\n-1 x\n\n{cool[:20]}")
    assert remembered(replay()) == {"hot"}
    result = replay(env={"XDG_CACHE_HOME": "", "HOME": ""})
    assert (remembered(result), result["replay"]["replayed_share"]) == (set(), 1)

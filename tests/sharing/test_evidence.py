"""The estimator on recorded readings of an H100, and on made-up ones, 20 ms at a time."""

import json
import lzma
import operator
import random
from pathlib import Path

import pytest
from cli.conftest import BUILD
from sharing import offline
from sharing.offline import (
    AWAKE,
    CONTEXT,
    COUNTER,
    HOLDER,
    HOLDER_MEMORY,
    HOLDER_USE,
    POWER,
    QUEUED,
    UTILIZATION,
    Reading,
)

SENSOR = (False, False, True, 0, 0, 0, 0.02, 0, 0, 0, 700)
RECORDED = Path(__file__).parents[1] / "data" / "h100-sharing"
STEP, STEPS, IDLE_WATTS = 0.02, 3000, 120


def spells(seed):
    chance, busy = random.Random(seed), [False] * 100
    while len(busy) < STEPS:
        busy += [not busy[-1]] * chance.randint(5, 75)
    return busy


def own_energy(watts, busy, said=None, turns=None, *, kind=QUEUED, memory=None, in_company=1):
    """Of program 0: the estimate, its error and the truth. `said` is what each tells of `busy`."""
    chance, programs = random.Random(0), range(len(watts))
    readings, truth, recent, holder, memory_use = [], 0, [], 0, 0
    for step in range(STEPS):
        time = (step + 1) * STEP
        weights = [busy[p][step] * (turns[p] if turns else 1) for p in programs]
        drawn = [watts[p] * weights[p] / (sum(weights) or 1) for p in programs]
        drawn = [each * (in_company if sum(map(bool, weights)) > 1 else 1) for each in drawn]
        memory_use += sum(map(operator.mul, memory or (), weights)) / (sum(weights) or 1) / 10
        truth += drawn[0] * STEP
        recent = [*recent[-9:], any(weights)]
        holder = chance.choices(programs, weights)[0] if any(weights) else holder
        readings.append(Reading(POWER, time, time, IDLE_WATTS + sum(drawn)))
        told = (p for p, steps in (said or {}).items() if steps[step])
        readings += [Reading(kind, time - STEP, time, p) for p in told]
        if step % 50 == 0:
            readings += [Reading(CONTEXT, time, time, p) for p in programs]
        if step % 10 == 9:
            use = sum(recent) / 10
            polled = ((HOLDER, holder), (HOLDER_USE, use), (UTILIZATION, use))
            polled += ((HOLDER_MEMORY, min(memory_use, 1)),) if memory else ()
            readings += [Reading(each, time, time, value) for each, value in polled]
            memory_use = 0
    ((joules, error),) = offline.estimate(BUILD, SENSOR, readings, [(1, STEPS * STEP)])
    assert joules == pytest.approx(truth, abs=error)
    return joules / truth - 1


@pytest.fixture(autouse=True)
def needs_a_plain_build():
    if "-fsanitize" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("Python cannot load a library that was built with a sanitizer")


@pytest.mark.parametrize("kind", [QUEUED, AWAKE])
def test_timelines_tell_programs_of_like_power_apart(kind):
    busy = [spells(seed) for seed in range(3)]
    assert abs(own_energy([400, 350, 100], busy, dict(enumerate(busy)), kind=kind)) < 0.03


def test_the_memorys_use_tells_programs_of_one_power_apart():
    busy = [spells(0), spells(1)]
    assert abs(own_energy([300, 300], busy, memory=[0.9, 0.1])) < 0.03


def test_a_pair_that_draws_as_one_of_them_does_alone_is_not_taken_for_it():
    # Which of the two a poll names is chance, so one minute alone scatters by several per cent.
    boards = [[spells(seed), spells(seed + 1)] for seed in range(0, 12, 2)]
    errors = [abs(own_energy([500, 380], busy, in_company=0.9)) for busy in boards]
    assert sum(errors) / len(errors) < 0.05


@pytest.mark.parametrize("habit", ["always awake", "host work", "blocking waits"])
def test_a_program_need_not_be_awake_just_when_it_has_work(habit):
    busy, chance = [spells(0), [step >= 300 for step in range(STEPS)]], random.Random(2)
    awake = {
        "always awake": [True] * STEPS,
        "host work": list(map(operator.or_, busy[0], spells(3))),
        "blocking waits": [each and chance.random() < 0.2 for each in busy[0]],
    }[habit]
    assert abs(own_energy([200, 500], busy, {0: awake, 1: busy[1]}, kind=AWAKE)) < 0.1


@pytest.mark.parametrize("lie", ["always", "hardly ever", "another's"])
def test_a_neighbours_false_timeline_is_passed_over(lie):
    busy = [spells(0), spells(1)]
    said = {
        "always": [True] * STEPS,
        "hardly ever": [step % 200 == 0 for step in range(STEPS)],
        "another's": spells(2),
    }[lie]
    assert abs(own_energy([200, 500], busy, {0: busy[0], 1: said})) < 0.1


def test_short_turns_are_not_taken_for_equal_ones():
    busy = [[step >= 100 for step in range(STEPS)], [step >= 300 for step in range(STEPS)]]
    assert abs(own_energy([500, 300], busy, dict(enumerate(busy)), turns=[9, 1])) < 0.1


def recorded(section, without=()):
    rows = lzma.decompress((RECORDED / f"{section}.csv.xz").read_bytes()).decode().split()[1:]
    cells = (row.split(",") for row in rows)
    readings = [Reading(int(kind), *map(float, rest)) for kind, *rest in cells]
    facts = json.loads((RECORDED / "phases.json").read_text())[section]
    return facts["sensor"], [each for each in readings if each.kind not in without], facts["phases"]


@pytest.mark.parametrize("without", [(), (QUEUED,), (QUEUED, AWAKE)])
@pytest.mark.parametrize(("section", "targets"), [("kernels", [0.05, 0.08]), ("models", [0.1])])
def test_programs_that_run_out_of_work_on_an_h100(section, targets, without):
    sensor, readings, phases = recorded(section, without)
    times = [(phase["start"], phase["end"]) for phase in phases]
    programs = [
        offline.estimate(BUILD, sensor, offline.seen_by(p + 1, readings), times)
        for p in range(len(phases[0]["reference_joules"]))
    ]
    for phase, target, found in zip(phases, targets, zip(*programs, strict=True), strict=True):
        assert offline.misplaced(found, phase["reference_joules"]) < target
        for (joules, error), truth in zip(found, phase["reference_joules"], strict=True):
            assert joules == pytest.approx(truth, abs=error)


def test_a_power_seen_alone_is_remembered_and_turns_are_not_taken_for_spells():
    """The training job is alone for 3 s, and then the recorded company repeats for minutes."""
    sensor, readings, _ = recorded("models", without=[COUNTER])
    start, seconds, decoder_watts = 408, 22, 19.4
    looped = [each for each in readings if each.end < start] + [
        Reading(each.kind, each.start + n * seconds, each.end + n * seconds, each.value)
        for n in range(8)
        for each in readings
        if start <= each.end < start + seconds
    ]
    late = (start + 6 * seconds, start + 7 * seconds)
    (train, _), (decoder, error) = (
        offline.estimate(BUILD, (False, False, *sensor[2:]), offline.seen_by(p, looped), [late])[0]
        for p in (1, 2)
    )
    assert decoder == pytest.approx(decoder_watts * seconds, abs=error)
    assert decoder < 0.2 * (train + decoder)  # by utilisation it has 0.27, and in truth 0.07


def test_a_light_start_does_not_limit_the_work_that_follows():
    """Program 0 is seen alone only while it loads, with the board nine tenths idle."""
    busy = [
        [step >= 400 or (100 <= step < 300 and step % 10 == 0) for step in range(STEPS)],
        [step >= 300 for step in range(STEPS)],
    ]
    awake = {0: [step >= 400 or 100 <= step < 300 for step in range(STEPS)], 1: busy[1]}
    assert abs(own_energy([400, 200], busy, awake, kind=AWAKE)) < 0.15


def test_more_programs_than_columns():
    assert abs(own_energy([500, *[150] * 8], [spells(seed) for seed in range(9)])) < 0.5

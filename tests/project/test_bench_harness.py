"""The benchmark's own arithmetic and bookkeeping, which every published figure rests on."""

import json
import math
import random
import sys

import pytest
from harness import bursts, bursts_section, results
from harness.reference import Reference, tick_aligned_watts
from harness.session import Session


def polls_of(period, watts_at, seed):
    """A counter that steps every period, polled unevenly for 6 s."""
    generator, polls, now = random.Random(seed), [], 0.0
    totals = [0.0]
    while (now := now + generator.uniform(0.003, 0.008)) < 6:
        while len(totals) <= now / period:
            totals.append(totals[-1] + period * watts_at((len(totals) - 0.5) * period))
        polls.append((now, totals[-1]))
    return polls


@pytest.mark.parametrize("period", [0.02, 0.100003])
@pytest.mark.parametrize("seed", range(5))
def test_the_reference_takes_only_whole_ticks_inside_the_loop(period, seed):
    polls = polls_of(period, lambda time: 500 if 0.5 < time < 5.5 else 120, seed)
    assert tick_aligned_watts(polls, 0.8, 5.5) == pytest.approx(500, rel=1e-3)


def test_a_frozen_counter_gives_no_reference():
    with pytest.raises(RuntimeError, match="did not advance"):
        tick_aligned_watts(polls_of(0.1, lambda _: 0, 0), 0, 5)


def test_a_burst_is_its_launches_plus_idle_power_for_the_rest():
    reference = Reference(start=0, end=5, launches=5000, watts=500, early_watts=490)
    assert reference.burst_joules(10, 0.012, idle_watts=100) == pytest.approx(5.2)


def test_an_unknown_result_counts_against_us():
    assert bursts.median_size([0.01, math.nan, math.nan]) == math.inf
    trials = [
        {"joules": joules, "joules_error": 1, "reference_joules": 10}
        for joules in (9.5, 10.5, 12, math.nan)
    ]
    assert bursts_section.share_held(trials) == 0.5


def test_the_table_puts_a_peer_beside_our_result(tmp_path):
    path = tmp_path / "results.json"
    results.start(path, quick=False)
    ours = [results.Row("a", "%", 0.02, 0.05), results.Row("b", "s", math.nan, 1)]
    theirs = [results.Row("a", "%", peer=0.8, peer_name="Zeus")]
    for name, rows in (("bursts", ours), ("zeus", theirs)):
        Session(name, tmp_path, path, quick=False, gpu=0).save(rows)
        results.update(path, name, {"failure": None})
    lines = [" ".join(line.split()) for line in results.table(path).splitlines()]
    assert lines[1:] == ["a <= 5 % 2 % 80 % Zeus 0.025 yes", "b <= 1 s - NO"]


def test_a_failed_section_loses_neither_its_results_nor_the_next_section(run, root, tmp_path):
    program = tmp_path / "bench" / "region_cost"  # and no other program
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho region 2e-7\n")
    program.chmod(0o755)
    output = tmp_path / "results.json"
    with pytest.raises(AssertionError, match="overhead is incomplete"):
        run(sys.executable, root / "bench" / "measure.py", tmp_path, output, "overhead", "monitor")
    sections = json.loads(output.read_text())["sections"]
    assert [row["ours"] for row in sections["overhead"]["rows"]] == [2e-7]
    assert sections["monitor"]["failure"] == "exit status 1"


def test_peers_cannot_change_a_setting(run, root, tmp_path):
    setters = ["nvmlDeviceSetPowerManagementLimit", "nvmlDeviceResetGpuLockedClocks"]
    getters = ["nvmlInit", "nvmlDeviceGetThermalSettings"]
    (tmp_path / "pynvml.py").write_text(
        "".join(f"def {n}(): return 1\n" for n in setters + getters)
    )
    script = f"""
import subprocess, pynvml
from harness import peers
peers.confine()
print([getattr(pynvml, name)() for name in {setters + getters}])
try:
    subprocess.run(["echo", "nvidia-smi"])
except PermissionError:
    print("refused")
"""
    printed = run(sys.executable, "-c", script, env={"PYTHONPATH": f"{tmp_path}:{root / 'bench'}"})
    assert printed.splitlines() == ["[None, None, 1, 1]", "refused"]

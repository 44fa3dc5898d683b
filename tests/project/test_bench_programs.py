"""The benchmark's sections run on the fake drivers. Its figures are not judged here."""

import json
import sys

import pytest


@pytest.fixture
def measure(run, root, build, fake_drivers, tmp_path):
    def measure(section, **settings):
        output = tmp_path / "results.json"
        script = root / "bench" / "measure.py"
        run(sys.executable, script, build, output, section, "--quick", env=fake_drivers | settings)
        return json.loads(output.read_text())["sections"][section]

    return measure


def test_bursts_keeps_its_trials_and_readings(measure, tmp_path):
    section = measure("bursts")
    assert sorted(trial["size_ms"] for trial in section["trials"]) == [10, 50, 100, 300]
    assert all(trial["reference_joules"] > 0 for trial in section["trials"])
    model, columns, *readings = (tmp_path / "results-readings.csv").read_text().splitlines()
    assert model.startswith("# has_counter=1 ")
    assert columns == "kind,start,end,value"
    assert max(float(line.split(",")[1]) for line in readings) > section["trials"][-1]["end"]


def test_overhead_times_every_way(measure):
    ways = {"region", "raw", "launch", "launch_no_context", "span", "span_no_context"}
    assert set(measure("overhead", FAKE_GPUS="kernel_seconds=0.00002")["seconds"]) == ways


def test_monitor_watches_every_process(measure):
    processes = measure("monitor")["processes"]
    assert set(processes) == {"nvml", "run", "monitor", "regions"}
    assert all(seen["late_VmRSS_bytes"] > 0 for seen in processes.values())


def test_the_gates_benchmark_makes_both_comparisons(run, root, build, fake_drivers, tmp_path):
    script, output = root / "bench" / "compare" / "measure_compare.py", tmp_path / "gate.json"
    run(sys.executable, script, build, output, "--comparisons=1", "--seconds=0", env=fake_drivers)
    results = json.loads(output.read_text())
    assert results["planted_launches"] > results["launches"]
    assert results["unchanged"]["count"] == results["planted"]["count"] == 1


def test_budgets_ends_the_work_both_ways(measure):
    section = measure("budgets")
    assert section["launches"] > 0
    assert section["run"]["joules"] > 0


def test_the_commands_growth_is_measured_for_every_input(run, root, build, fake_drivers):
    script = root / "bench" / "scale" / "measure_command.py"
    table = run(sys.executable, "-B", script, build, "--quick", env=fake_drivers).splitlines()
    assert table[-1].startswith("| configurations merged |")
    assert all(float(row.split("|")[6]) > 0 for row in table[2:])


def test_sharing_gives_each_program_a_reference(run, root, build, fake_drivers, tmp_path):
    script, output = root / "bench" / "sharing" / "measure_sharing.py", tmp_path / "sharing.json"
    run(sys.executable, "-B", script, build, output, "kernels", "--quick", env=fake_drivers)
    phases = json.loads(output.read_text())["sections"]["kernels"]["phases"]
    assert [len(phase["reference_joules"]) for phase in phases] == [3, 3]

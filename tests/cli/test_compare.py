"""`run --runs` and `compare`."""

import csv
import json
import signal
import statistics

import pytest
from support.results import codes

H100 = {"name": "H100", "unique_id": "GPU-1", "driver_version": "580"}
COUNT = "echo >> count; n=$(wc -l < count); "


def energy(joules, error=1, runs=1, deviation=None, **more):
    result = {"schema": 1, "joules": joules, "joules_error": error, "seconds": 2, "devices": [H100]}
    if runs > 1:
        result |= {"runs": [{}] * runs, "joules_deviation": deviation}
    return result | more


def kernel(name, joules):
    return {"name": name, "symbol": f"_{name}", "joules": joules, "joules_error": 1, "seconds": 1}


@pytest.fixture
def pair(gpuerg):
    def write(a, b):
        for name, result in (("a.json", a), ("b.json", b)):
            (gpuerg.folder / name).write_text(json.dumps(result))
        return ["a.json", "b.json"]

    return write


def test_runs_give_the_mean_and_the_spread(h100):
    options = ["--runs", 3, "--warmup-runs", 1, "--record", "r.db", "--price", 1]
    result = h100.json("run", *options, "sh", "-c", COUNT + "sleep 0.$n")
    joules = [run["joules"] for run in result["runs"]]
    assert (h100.folder / "count").read_text() == "\n" * 4
    assert joules == pytest.approx([h100.json("report", f"r.{n}.db")["joules"] for n in (1, 2, 3)])
    assert result["joules"] == result["devices"][0]["joules"]
    assert result["joules"] == pytest.approx(statistics.mean(joules))
    assert result["cost"] == pytest.approx(result["joules"] / 3.6e6)
    deviation, error = statistics.stdev(joules), result["joules_error"]
    assert result["joules_deviation"] == pytest.approx(deviation)
    assert result["joules_own_deviation"] ** 2 == pytest.approx(
        max(deviation**2 - (error / 1.96) ** 2, 0)
    )
    assert result["joules_mean_error"] == pytest.approx(
        max(4.303 * deviation, error) / 3**0.5, rel=0.01
    )
    assert "r.1.db already exists" in h100("run", *options, "true", status=125).stderr


def test_a_failed_run_ends_the_series_and_is_left_out(h100):
    result = h100.json("run", "--runs", 5, "sh", "-c", COUNT + "[ $n -lt 3 ] || exit 7", status=7)
    assert (len(result["runs"]), result["exit_code"]) == (2, 7)
    assert "runs_incomplete" in codes(result)
    assert "command not found" in h100("run", "--runs", 2, "no-such-program", status=127).stderr


def test_a_budget_covers_all_runs(h100):
    result = h100.json("run", "--runs", 1000, "--budget", "90J", "sleep", 0.2, status=124)
    assert result["all_runs_joules"] >= 89 and "budget_reached" in codes(result)
    assert len(result.get("runs", [])) <= 4


def test_a_signal_ends_the_series(h100, wait_until):
    script = COUNT + "[ $n -lt 3 ] || { touch waiting; exec sleep 100; }"
    process = h100.start("run", "--runs", 9, "sh", "-c", script)
    wait_until((h100.folder / "waiting").exists)
    process.terminate()
    text = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert "Spread:" in text and "2 of 9 runs" in text


@pytest.mark.parametrize(
    ("a", "b", "error", "status"),
    [
        (energy(100), energy(106), 1.06 * (0.01**2 + (1 / 106) ** 2) ** 0.5, 1),
        (energy(100), energy(102), 1.02 * (0.01**2 + (1 / 102) ** 2) ** 0.5, 0),
        (energy(100, 10), energy(106, 0), 0.106, 0),
        (energy(100, 0), energy(50, 0), 0, 0),
        # Student's t is 2.306 for 8 degrees of freedom, and 2.776 for 4.
        (energy(100, 1, 5, 5), energy(106, 1, 5, 5.3), 1.06 * 2.306 * 0.05 * 0.4**0.5, 0),
        (energy(100, 1, 5, 1), energy(106, 1, 5, 1.06), 1.06 * 2.306 * 0.01 * 0.4**0.5, 1),
        (energy(100, 1, 5, 1), energy(106), 1.06 * 2.776 * 0.01 * 1.2**0.5, 1),
        (energy(100, 8, 4, 0), energy(104, 0, 4, 0), 1.04 * 0.04, 0),
    ],
)
def test_the_gate_needs_both_the_limit_and_the_noise(gpuerg, pair, a, b, error, status):
    result = gpuerg.json("compare", "--max-increase", "3%", *pair(a, b), status=status)
    assert result["ratio"] == pytest.approx(b["joules"] / a["joules"])
    assert result["ratio_error"] == pytest.approx(error, rel=0.005)
    assert result["regression"] is bool(status)
    assert ("spread_unknown" in codes(result)) == ("runs" not in a or "runs" not in b)
    assert gpuerg.json("compare", "a.json", "b.json")["regression"] is None


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"devices": [H100 | {"name": "A100"}]}, "hardware_differs"),
        ({"devices": [H100, H100]}, "hardware_differs"),
        ({"devices": [H100 | {"unique_id": "GPU-2"}]}, "hardware_differs"),
        ({"devices": [H100 | {"driver_version": "590"}]}, "driver_differs"),
        ({"exit_code": 1}, "run_failed"),
        ({"kernels": [kernel("k", 1)]}, "table_missing"),
        ({"warnings": [{"code": "other_process", "message": "shared"}]}, "other_process"),
    ],
)
def test_what_makes_a_comparison_unfair(gpuerg, pair, change, code):
    result = gpuerg.json("compare", *pair(energy(9), energy(9, **change)))
    assert codes(result) == {code, "spread_unknown"}


def test_kernels_in_every_format(gpuerg, pair):
    odd = "=<b>|\x1b[2J"
    a = energy(100, kernels=[kernel("same", 40), kernel(odd, 50), kernel("old", 5)])
    b = energy(
        130, kernels=[kernel(odd, 30), kernel(odd, 45), kernel("same", 40), kernel("new", 9)]
    )
    files = pair(a, b)
    rows = gpuerg.json("compare", *files)["kernels"]
    assert [(row["name"], row["change"], row["ratio"]) for row in rows] == [
        (odd, "more", 1.5),
        ("new", "added", None),
        ("old", "removed", None),
        ("same", "within_noise", 1),
    ]
    text, markdown, table = (
        gpuerg("compare", "--format", name, *files).stdout for name in ("text", "markdown", "csv")
    )
    assert "\x1b" not in text + markdown + table
    assert "30.0% more" in text and "| =\\<b\\>\\|" in markdown and "> **Warning:**" in markdown
    assert [row["ratio"] for row in csv.DictReader(table.splitlines())][:2] == ["1.3", "1.5"]


def test_a_recording_against_its_own_result(gpuerg, recording):
    gpuerg("report", "-o", "a.json", recording)
    result = gpuerg.json("compare", "a.json", recording)
    assert [row["ratio"] for row in (result, *result["regions"])] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (energy(None), "no energy"),
        ([1], "not a result"),
        (energy(1, schema=2), "newer"),
        (energy(1, batch_launches=4), "of a launch"),
    ],
)
def test_what_cannot_be_compared(gpuerg, pair, b, cause):
    assert cause in gpuerg("compare", *pair(energy(1), b), status=1).stderr


def test_bad_usage(gpuerg):
    assert "two results" in gpuerg("compare", "a", status=2).stderr
    assert "3%" in gpuerg("compare", "--max-increase", 3, "a", "b", status=2).stderr
    assert "cannot read a:" in gpuerg("compare", "a", "b", status=1).stderr


@pytest.mark.parametrize(
    ("damage", "key"),
    [
        ({"joules_error": -1}, "joules_error"),
        ({"seconds": "2"}, "seconds"),
        ({"kernels": [kernel("k", 1e300)]}, "joules"),
        ({"warnings": [{"code": "c", "message": str(n)} for n in range(3000)]}, "warnings"),
    ],
)
def test_a_result_that_no_run_can_give_is_refused(gpuerg, pair, damage, key):
    done = gpuerg("compare", *pair(energy(100), energy(100) | damage), status=1)
    assert "b.json is damaged: it has " in done.stderr and f'"{key}"' in done.stderr
